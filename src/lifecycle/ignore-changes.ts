import {
  bare,
  convert,
  Dynamic,
  dynamicType,
  equals,
  isArray,
  isMap,
  type Path,
  selectorOf,
  type Value,
} from "../cty/index.js";
import { type Block, mapObjects, nestedAt } from "../schema/index.js";

/**
 * The value with the prior state's content at each path, as `ignore_changes` has it. The step `*` stands for
 * every member. A map's key is also added or removed to match; a list's length is left alone.
 */
export function ignoreChanges(prior: Value, value: Value, paths: readonly Path[]): Value {
  return prior === null ? value : paths.reduce((result, path) => restore(prior, result, path), value);
}

function restore(prior: Value, value: Value, path: Path): Value {
  const [step, ...rest] = path;
  if (step === undefined) return prior;
  if (value instanceof Dynamic) {
    const restored = restore(bare(prior), value.value, path);
    return equals(value.type, restored, value.value) ? value : convert(dynamicType, restored);
  }
  const selector = selectorOf(step);
  if (isArray(value) && isArray(prior)) {
    const chosen = (index: number): boolean => index < prior.length && (step === "*" || selector === index);
    return value.map((item, index) => (chosen(index) ? restore(prior[index] ?? null, item, rest) : item));
  }
  const isKey = typeof step === "object" && rest.length === 0;
  const before = isKey ? (prior ?? new Map()) : prior;
  const after = isKey ? (value ?? new Map()) : value;
  if (!isMap(before) || !isMap(after)) return value;
  const result = new Map(after);
  for (const key of step === "*" ? new Set([...before.keys(), ...after.keys()]) : [String(selector)]) {
    const [old, current] = [before.get(key), after.get(key)];
    if (old !== undefined && current !== undefined) result.set(key, restore(old, current, rest));
    else if (rest.length > 0) continue;
    else if (old === undefined) result.delete(key);
    else result.set(key, old);
  }
  return value === null && result.size === 0 ? null : result;
}

/** The object without the attributes that only the provider may set, which makes a state a configuration. */
export function configurablePart(block: Block, object: Value): Value {
  if (!isMap(object)) return object;
  const members = [...object].map(([name, member]): [string, Value] => {
    const attribute = block.attributes.get(name);
    const nested = nestedAt(block, name);
    if (attribute?.computed && !attribute.optional) return [name, null];
    return [
      name,
      nested ? mapObjects(nested, member, (item) => configurablePart(nested.block, item)) : member,
    ];
  });
  return new Map(members);
}
