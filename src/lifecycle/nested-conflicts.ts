/**
 * An imported state often has two nested attributes that a configuration may not both set, such as a launch template's
 * ID and its name. This chooses which to leave out.
 */
import {
  formatPath,
  isArray,
  isMap,
  isNull,
  type Path,
  selectorOf,
  type Value,
  valueAt,
} from "../cty/index.js";
import { attributesAlong, type Block, impliedType } from "../schema/index.js";
import type { Diagnostic } from "../shim/index.js";

/** The nested attributes that a generated configuration leaves out. */
export interface Omissions {
  from(config: Value): Value;
  /** Leaves out one of the attributes that the errors name in each nested object. False if they name none. */
  add(config: Value, errors: readonly Diagnostic[]): boolean;
  /**
   * If leaving an attribute out changes the object, leaves out the one that it conflicts with instead. False if there
   * is none to try.
   */
  swap(changes: (path: Path) => boolean): boolean;
}

/** A nested path as the two SDKs write it: `launch_template.0.id` and `launch_template[0].id`. */
const NESTED_PATH = /\b[a-z_]\w*(?:\.\w+|\[\d+\])+/g;

function pathsIn({ path, summary, detail }: Diagnostic): Path[] {
  const mentioned = (`${summary} ${detail ?? ""}`.match(NESTED_PATH) ?? []).map((text) =>
    text
      .split(/[.[\]]+/)
      .filter(Boolean)
      .map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
  );
  return [path ?? [], ...mentioned].filter((steps) => steps.length > 1 && typeof steps.at(-1) === "string");
}

function withNullAt(value: Value, [step, ...rest]: Path): Value {
  if (step === undefined) return null;
  const selector = selectorOf(step);
  if (isArray(value)) return value.map((item, index) => (index === selector ? withNullAt(item, rest) : item));
  if (!isMap(value) || !value.has(String(selector))) return value;
  return new Map(value).set(String(selector), withNullAt(value.get(String(selector)) ?? null, rest));
}

export function createOmissions(block: Block): Omissions {
  /** For each conflict, the path that is left out, followed by those that have not been tried. */
  const conflicts: Path[][] = [];
  const attributeAt = (path: Path) => attributesAlong(block, path).at(-1);
  return {
    from: (config) => conflicts.reduce((value, [path]) => (path ? withNullAt(value, path) : value), config),
    add(config, errors) {
      const givenAt = (path: Path): Value => valueAt(impliedType(block), config, path)?.value ?? null;
      // An empty value is the cheapest to leave out. Next comes a computed one, which the provider keeps anyway.
      const cost = (path: Path): number => (!givenAt(path) ? 0 : attributeAt(path)?.computed ? 1 : 2);
      const settled = new Set<string>();
      for (const error of errors) {
        const unique = new Map(pathsIn(error).map((path) => [formatPath(path), path]));
        const sides = [...unique.values()].filter(
          (path) => attributeAt(path)?.optional && !isNull(givenAt(path)),
        );
        const parents = sides.map((path) => formatPath(path.slice(0, -1)));
        if (sides.length === 0 || parents.some((parent) => settled.has(parent))) continue;
        for (const parent of parents) settled.add(parent);
        // At equal cost the later one is left out, which keeps `id` in preference to `name`.
        conflicts.push(sides.reverse().sort((a, b) => cost(a) - cost(b)));
      }
      return settled.size > 0;
    },
    swap(changes) {
      const wrong = conflicts.filter(([path, other]) => path && other && changes(path));
      for (const sides of wrong) sides.shift();
      return wrong.length > 0;
    },
  };
}
