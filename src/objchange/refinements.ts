import {
  type Bound,
  compareNumbers,
  isArray,
  isMap,
  isNumber,
  type Type,
  Unknown,
  type Value,
} from "../cty/index.js";
import { lengthRange, overlap } from "./length.js";

/** Whether a value keeps, or can still keep, what was promised of it while it was unknown. */
export function keepsPromises(promised: Unknown, type: Type, value: Value): boolean {
  const { notNull, prefix = "", min, max } = promised.refinements;
  if (value === null) return !notNull;
  if (typeof value === "string") return value.startsWith(prefix);
  if (isNumber(value))
    return inOrder(min, { value, inclusive: true }) && inOrder({ value, inclusive: true }, max);
  if (
    value instanceof Unknown &&
    !(inOrder(min, value.refinements.max) && inOrder(value.refinements.min, max))
  ) {
    return false;
  }
  const isCollection = isArray(value) || isMap(value) || value instanceof Unknown;
  return !isCollection || overlap(lengthRange(promised, false), lengthRange(value, type.kind === "set"));
}

function inOrder(low: Bound | undefined, high: Bound | undefined): boolean {
  if (!low || !high) return true;
  const order = compareNumbers(low.value, high.value);
  return order < 0 || (order === 0 && low.inclusive && high.inclusive);
}
