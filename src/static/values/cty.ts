/**
 * Converts Pulumi properties to the cty values that the gate compares and shows, and looks paths up in them.
 */
import { dynamicType, type Path, PathSet, selectorOf, toNum, type Value, valueAt } from "../../cty/index.js";
import {
  Blob,
  DEFAULTS,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../../pulumi/values/index.js";
import { rememberSecrets, secretTexts } from "../../secrets/index.js";
import type { Input, Inputs } from "../plugin/schema.js";
import { isInternal, memberOf } from "./inputs.js";

/**
 * Converts a property, leaving out nulls and the bridge's own keys. The text of each secret is registered so
 * that later messages hide it, and its path is added to `secrets`.
 */
export function dataOf(property: Property, secrets: Path[] = [], path: Path = []): Value {
  if (property instanceof Secret) {
    const data = dataOf(property.value, secrets, path);
    secrets.push(path);
    rememberSecrets(secretTexts(dynamicType, data, PathSet.all));
    return data;
  }
  if (property instanceof Blob) return `(${property.kind} ${reveal(property.fields.get("hash"))})`;
  if (isList(property)) return property.map((item, index) => dataOf(item, secrets, [...path, index]));
  if (!isObject(property)) return typeof property === "number" ? toNum(property) : property;
  const own = [...property].filter(([key, item]) => !isInternal(key) && item !== null);
  return new Map(own.map(([key, item]) => [key, dataOf(item, secrets, [...path, key])]));
}

export const dataAt = (value: Value, path: Path): Value => valueAt(dynamicType, value, path)?.value ?? null;

export const propertyAt = (root: Property, path: Path): Property =>
  reveal(path.reduce<Property | undefined>((value, step) => memberOf(value, selectorOf(step)), root));

/**
 * The input at the end of a path, if the schema has one. `known` is the longest start of the path that
 * consists only of names from the schema and list indexes, and so holds no map key of the user's.
 */
export function inputAt(inputs: Inputs | undefined, path: Path): { input: Input | undefined; known: Path } {
  let fields = inputs;
  let input: Input | undefined;
  for (const [index, step] of path.entries()) {
    if (typeof step === "number") continue;
    const next: Input | undefined =
      input?.nesting === "map" ? undefined : fields?.get(String(selectorOf(step)));
    if (!next) return { input: undefined, known: path.slice(0, Math.max(index, 1)) };
    [fields, input] = [next.fields(), next];
  }
  return { input, known: path };
}

/** Whether a path names a property that is not among these inputs. */
export function isLacking(inputs: Inputs, path: Path): boolean {
  const { input, known } = inputAt(inputs, path);
  if (input) return false;
  const last = inputAt(inputs, known).input;
  // Any key is allowed inside a map, or inside a value whose type is not known.
  return !last || (last.nesting !== "map" && last.fields() !== undefined);
}

/**
 * Whether a value is safe to show because the program did not write it: it is null, the SDK's default, or a
 * default that the release's Check filled into `checked`.
 */
export function isPublic(
  value: Property,
  path: Path,
  checked: Properties,
  inputs: Inputs | undefined,
): boolean {
  if (value === null || value === inputAt(inputs, path).input?.default) return true;
  const defaulted = propertyAt(checked, [...path.slice(0, -1), DEFAULTS]);
  return (
    isList(defaulted) && defaulted.includes(path.at(-1) as string) && value === propertyAt(checked, path)
  );
}
