import {
  bare,
  dynamicType,
  equals,
  isMap,
  isWhollyKnown,
  type Path,
  type Type,
  type Value,
} from "../cty/index.js";
import { type Difference, differences, isEmpty } from "./changes.js";

/** How a program differs from the one that was last applied. */
export interface Edits {
  /** Where it certainly asks for something else. */
  readonly paths: readonly Path[];
  /** Whether every other difference between the two can be ruled out. */
  readonly complete: boolean;
}

const isAttribute = ({ path }: Difference): boolean => typeof path.at(-1) === "string";
const appears = (one: Difference): boolean => isAttribute(one) && isEmpty(one.before) && !isEmpty(one.after);
const vanishes = (one: Difference): boolean => isAttribute(one) && isEmpty(one.after) && !isEmpty(one.before);

/**
 * Compares two configurations. `whole` says that the earlier one lost nothing in being read under today's schema.
 * If it did, or if a value went from one attribute to another, the program may only be following a rename: then
 * an attribute that appears or vanishes is no edit.
 */
export function editsBetween(type: Type, before: Value, after: Value, whole: boolean): Edits {
  // Two objects are listed whole only if one leaves out what the other has as null.
  const all = differences(type, before, after).filter((one) => !(isMap(one.before) && isMap(one.after)));
  const known = all.filter((one) => isWhollyKnown(one.before));
  const appeared = known.filter(appears);
  const moved = known
    .filter((one) => vanishes(one) && typeof bare(one.before) !== "boolean")
    .some((from) => appeared.some((to) => equals(dynamicType, from.before, to.after)));
  const certain = whole && !moved;
  const edits = certain ? known : known.filter((one) => !appears(one) && !vanishes(one) && !one.compound);
  return { paths: edits.map(({ path }) => path), complete: certain && known.length === all.length };
}
