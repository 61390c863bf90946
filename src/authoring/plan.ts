/** Plans a resource by its fields' rules: defaults, computed attributes and replacements. */
import {
  attributeOf,
  equals,
  isArray,
  isMap,
  isNull,
  isUnknown,
  isWhollyKnown,
  type Path,
  selectorOf,
  type Type,
  unknown,
  type Value,
} from "../cty/index.js";
import { pairCompatible } from "../objchange/index.js";
import { isSingle } from "../schema/index.js";
import type { Fields } from "./field.js";

import { eachField, eachObject, type Objects } from "./walk.js";

/** Fills in defaults for null attributes. In `stored` state, it fills in only attributes that are absent. */
export function withDefaults(fields: Fields, object: Value, stored = false): Value {
  return eachField(fields, object, ({ default: fallback = null, objects }, name) => {
    const isSet = stored && isMap(object) && object.has(name);
    const value = attributeOf(object, name) ?? (isSet ? null : fallback);
    return objects ? eachObject(objects, value, (item) => withDefaults(objects.fields, item, stored)) : value;
  });
}

/**
 * The plan that the fields' rules give for a configuration with its defaults. A computed attribute that is not
 * set keeps its prior value, and is unknown in a new object or, if `updating`, where it is recomputed.
 */
export function planFields(fields: Fields, config: Value, prior: Value, updating: boolean): Value {
  return eachField(fields, config, (spec, name) => {
    const [value, before] = [attributeOf(config, name), attributeOf(prior, name)];
    const { objects } = spec;
    if (spec.writeOnly) return null;
    if (spec.computed && isNull(value))
      return prior === null || (updating && spec.recomputed) ? unknown : before;
    if (!objects) return value;
    const partner = partners(spec.type, objects, value, before);
    return eachObject(objects, value, (item, steps) =>
      planFields(objects.fields, item, partner(steps), updating),
    );
  });
}

/**
 * Returns a lookup of each nested object's prior value: by index or key, or in a set by matching the
 * configured attributes.
 */
function partners(type: Type, objects: Objects, value: Value, prior: Value): (steps: Path) => Value {
  if (isSingle(objects.nesting)) return () => prior;
  if (objects.nesting === "set" && type.kind === "set" && isArray(value) && isArray(prior)) {
    // Members with the fewest unknowns are paired first, so that one that fits anything cannot take another's only match.
    const members = value
      .map((item, index) => ({ index, pattern: planFields(objects.fields, item, null, false) }))
      .filter(({ index }) => isWhollyKnown(value[index] ?? null))
      .map((member) => ({ ...member, open: countUnknowns(member.pattern) }))
      .sort((a, b) => a.open - b.open);
    const pairs = pairCompatible(
      type.element,
      members.map(({ pattern }) => pattern),
      prior,
    );
    const partner = new Map(members.map(({ index }, at) => [index, prior[pairs[at] ?? -1]]));
    return ([index]) => partner.get(Number(index)) ?? null;
  }
  return ([step = 0]) =>
    (isArray(prior) ? prior[Number(step)] : isMap(prior) ? prior.get(String(selectorOf(step))) : null) ??
    null;
}

function countUnknowns(value: Value): number {
  if (!isArray(value) && !isMap(value)) return isUnknown(value) ? 1 : 0;
  return [...value.values()].reduce<number>((count, member) => count + countUnknowns(member), 0);
}

/** The paths at which a `forceNew` field changes. Within a collection of objects, the collection's path. */
export function forcedPaths(fields: Fields, prior: Value, planned: Value): Path[] {
  return Object.entries(fields).flatMap(([name, { spec }]): Path[] => {
    const [before, after] = [attributeOf(prior, name), attributeOf(planned, name)];
    const { objects } = spec;
    if (equals(spec.type, before, after)) return [];
    if (spec.forceNew) return [[name]];
    if (!objects) return [];
    const within = (a: Value, b: Value): Path[] => forcedPaths(objects.fields, a, b);
    if (isSingle(objects.nesting)) return within(before, after).map((path) => [name, ...path]);
    if (objects.nesting === "set" || isUnknown(after)) {
      const forced = (value: Value): Value =>
        eachObject(objects, value, (item) => onlyForced(objects.fields, item));
      const same = equals(spec.type, forced(before ?? []), forced(after ?? []));
      return !same && holdsForced(objects.fields) ? [[name]] : [];
    }
    const members = (value: Value): Map<string | number, Value> =>
      new Map<string | number, Value>(isArray(value) || isMap(value) ? value.entries() : []);
    const [olds, news] = [members(before), members(after)];
    return [...new Set([...olds.keys(), ...news.keys()])].flatMap((key) =>
      within(olds.get(key) ?? null, news.get(key) ?? null).map((path) => [
        name,
        typeof key === "string" ? { key } : key,
        ...path,
      ]),
    );
  });
}

function holdsForced(fields: Fields): boolean {
  return Object.values(fields).some(({ spec }) => spec.forceNew || holdsForced(spec.objects?.fields ?? {}));
}

function onlyForced(fields: Fields, object: Value): Value {
  return eachField(fields, object, ({ forceNew, objects }, name) => {
    const value = attributeOf(object, name);
    if (forceNew) return value;
    if (!objects || !holdsForced(objects.fields)) return null;
    return eachObject(objects, value, (item) => onlyForced(objects.fields, item));
  });
}
