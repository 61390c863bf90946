import { isArray, isMap, isWhollyKnown, Unknown, type Value } from "../cty/index.js";

/** The fewest and the most members that a collection can turn out to have. */
export type LengthRange = readonly [min: number, max: number];

/** Members of a set that hold unknowns may turn out to be the same, down to one. */
export function lengthRange(collection: Value, isSet: boolean): LengthRange {
  if (collection instanceof Unknown) {
    return [
      collection.refinements.minLength ?? 0,
      collection.refinements.maxLength ?? Number.POSITIVE_INFINITY,
    ];
  }
  const length = isArray(collection) ? collection.length : isMap(collection) ? collection.size : 0;
  return [isSet && length > 1 && !isWhollyKnown(collection) ? 1 : length, length];
}

export function overlap([aMin, aMax]: LengthRange, [bMin, bMax]: LengthRange): boolean {
  return aMin <= bMax && bMin <= aMax;
}
