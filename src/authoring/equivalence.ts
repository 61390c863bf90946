/** Keeps the stored spelling of values that a field's `equivalent` says are equal in meaning. */
import { memoize } from "../base/index.js";
import {
  attributeOf,
  equals,
  isArray,
  isMap,
  isNull,
  isWhollyKnown,
  selectorOf,
  type Value,
} from "../cty/index.js";
import { isSingle } from "../schema/index.js";
import type { Fields } from "./field.js";
import { plain } from "./results.js";
import { eachField, eachObject } from "./walk.js";

const hasEquivalents: (fields: Fields) => boolean = memoize((fields: Fields) =>
  Object.values(fields).some(
    ({ spec }) => spec.equivalent || (spec.objects && hasEquivalents(spec.objects.fields)),
  ),
);

/** Returns `given`, but takes from `kept` each value that is equivalent to the given one. */
export function keepSpelling(fields: Fields, kept: Value, given: Value): Value {
  if (!isMap(kept) || !hasEquivalents(fields)) return given;
  return eachField(fields, given, ({ type, equivalent, objects }, name) => {
    const [before, value] = [attributeOf(kept, name), attributeOf(given, name)];
    if (isNull(before) || isNull(value) || equals(type, before, value)) return value;
    if (isWhollyKnown(before) && isWhollyKnown(value) && equivalent?.(plain(before), plain(value)))
      return before;
    if (!objects) return value;
    if (isSingle(objects.nesting)) return keepSpelling(objects.fields, before, value);
    if (objects.nesting === "set")
      return isArray(before) && isArray(value) ? inSet(objects.fields, before, value) : value;
    return eachObject(objects, value, (item, [step = 0]) => {
      const partner = isArray(before) ? before[Number(step)] : attributeOf(before, String(selectorOf(step)));
      return keepSpelling(objects.fields, partner ?? null, item);
    });
  });
}

/**
 * Does the same for a set. Its members have no index, so each is paired with a kept member that is otherwise
 * equal.
 */
function inSet(fields: Fields, kept: readonly Value[], given: readonly Value[]): Value[] {
  const agrees = (a: Value, b: Value): boolean =>
    Object.entries(fields).every(([name, { spec }]) => {
      const [before, value] = [attributeOf(a, name), attributeOf(b, name)];
      return (spec.computed && (isNull(value) || !isWhollyKnown(before))) || equals(spec.type, before, value);
    });
  // Members that already match exactly are paired first, so that two members never collapse into one.
  const free = kept.filter((before) => !given.some((item) => agrees(before, item)));
  return given.map((item) => {
    if (kept.some((before) => agrees(before, item))) return item;
    const index = free.findIndex((before) => agrees(before, keepSpelling(fields, before, item)));
    return index < 0 ? item : keepSpelling(fields, free.splice(index, 1)[0] ?? null, item);
  });
}
