import {
  attributeOf,
  bare,
  convert,
  Dynamic,
  dynamicType,
  equals,
  isArray,
  isMap,
  memberType,
  type Path,
  selectorOf,
  type Type,
  type Value,
} from "../cty/index.js";
import { type Block, mapObjects, nestedAt } from "../schema/index.js";

/**
 * Puts the prior state's values at the ignored paths, as `ignore_changes` does. The step `*` stands for every member. A
 * map's key is added or removed to match the prior state; a list keeps its length.
 */
export function ignoreChanges(type: Type, prior: Value, value: Value, paths: readonly Path[]): Value {
  if (prior === null || paths.length === 0) return value;
  const before = aligned(type, prior, value, paths);
  return paths.reduce((result, path) => restore(before, result, path), value);
}

/**
 * Reorders each set in the prior state that an ignored path leads into, so that its members line up with those in
 * `value`.
 */
function aligned(type: Type, prior: Value, value: Value, paths: readonly Path[]): Value {
  if (paths.length === 0 || paths.some((path) => path.length === 0)) return prior;
  const member = (key: string | number, old: Value, current: Value | undefined): Value => {
    const rest = paths
      .filter(([step = ""]) => step === "*" || selectorOf(step) === key)
      .map((path) => path.slice(1));
    return aligned(memberType(type, key) ?? dynamicType, old, current ?? null, rest);
  };
  if (isMap(prior) && isMap(value))
    return new Map([...prior].map(([key, old]) => [key, member(key, old, value.get(key))]));
  if (!isArray(prior) || !isArray(value)) return prior;
  const items = type.kind === "set" ? counterparts(type.element, prior, value, paths) : prior;
  return items.map((old, index) => member(index, old, value[index]));
}

/**
 * Pairs each member of a set with the prior member that agrees with it in the most attributes that are not ignored. A
 * new member is paired with itself.
 */
function counterparts(
  type: Type,
  prior: readonly Value[],
  value: readonly Value[],
  paths: readonly Path[],
): Value[] {
  if (type.kind !== "object") return [...prior];
  const ignored = new Set(paths.map(([, name]) => name));
  const compared = [...type.attributes].filter(([name]) => !ignored.has(name));
  const agreement = (item: Value, old: Value): number => {
    const given = compared.filter(([name]) => attributeOf(item, name) !== null);
    return (
      given.filter(([name, own]) => equals(own, attributeOf(item, name), attributeOf(old, name))).length -
      given.length
    );
  };
  const [found, free] = [new Map<number, Value>(), new Set(prior)];
  // Members that agree in everything go first, so that an edited or a new one cannot take their place.
  for (const least of [0, Number.NEGATIVE_INFINITY]) {
    for (const [index, item] of value.entries()) {
      let best: { old: Value; score: number } | undefined;
      for (const old of found.has(index) ? [] : free) {
        const score = agreement(item, old);
        if (score >= least && score > (best?.score ?? Number.NEGATIVE_INFINITY)) best = { old, score };
        if (score === 0) break;
      }
      if (best) found.set(index, best.old);
      if (best) free.delete(best.old);
    }
  }
  return value.map((item, index) => found.get(index) ?? item);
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
