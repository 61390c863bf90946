/** Pulumi's diff shows only the program's inputs. This writes a message with the values that the provider plans. */
import { isNull, isUnknown, type PathSet, type Value } from "../../cty/index.js";
import { createViewer } from "../../objchange/index.js";
import type { Block } from "../../schema/index.js";
import { formatPropertyPath } from "../values/index.js";
import type { Supplied, Versions } from "./changes.js";

const MOST_LINES = 20;

/** Lists old and new values, and withholds the secret ones. */
export function describeSupplied(
  block: Block,
  versions: Versions,
  secrets: PathSet,
  values: readonly Supplied[],
): string {
  const viewer = createViewer(block, Object.values(versions), secrets);
  const lines = values.slice(0, MOST_LINES).map(({ steps, path, prior, planned }) => {
    const show = (value: Value): string => (isUnknown(value) ? "[unknown]" : viewer.show(path, value));
    const name = formatPropertyPath(steps);
    if (isNull(prior)) return `  + ${name}: ${show(planned)}`;
    return isNull(planned)
      ? `  - ${name}: ${show(prior)}`
      : `  ~ ${name}: ${show(prior)} => ${show(planned)}`;
  });
  if (values.length > MOST_LINES) lines.push(`  and ${values.length - MOST_LINES} more`);
  return ["The provider plans these values:", ...lines].join("\n");
}
