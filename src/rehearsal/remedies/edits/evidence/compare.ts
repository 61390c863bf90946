/** Comparing values that may come from two different schemas. This only chooses edits: the engine's plan has the last word. */
import {
  bare,
  isArray,
  isMap,
  isNumber,
  isUnknown,
  isWhollyKnown,
  numberText,
  type Value,
} from "../../../../cty/index.js";
import type { FieldPath, Fields } from "./fields.js";
import { objectsAt, valuesAt } from "./values.js";

/** Null, or a collection with nothing in it. */
export function isAbsent(value: Value): boolean {
  const content = bare(value);
  return (
    content === null || (isArray(content) && content.length === 0) || (isMap(content) && content.size === 0)
  );
}

/** Absent, or the zero of its type. The legacy plugin SDK cannot tell such a value from one that is not set. */
export const isZero = (value: Value): boolean =>
  isAbsent(value) || value === "" || value === 0 || value === false;

/**
 * A text that is equal for two values that mean the same under either release's schema. It ignores what is absent, the
 * order of lists, and the list around a single object.
 */
export function comparable(value: Value): string {
  const content = bare(value);
  if (isAbsent(content)) return "";
  if (isUnknown(content)) return "?";
  if (isArray(content))
    return content.length === 1 && isMap(content[0])
      ? comparable(content[0])
      : `[${content.map(comparable).sort()}]`;
  if (!isMap(content)) return JSON.stringify(isNumber(content) ? numberText(content) : String(content));
  const members = [...content].flatMap(([name, member]) =>
    isAbsent(member) ? [] : `${name}=${comparable(member)}`,
  );
  return `{${members.sort()}}`;
}

/** `comparable`, for the values that `valuesAt` gives. */
export const comparableAll = (values: readonly Value[]): string =>
  values.map(comparable).filter(Boolean).sort().join();

/** The deepest paths at which two objects differ. An unknown value is no difference. `ignoresZeros` takes zeros as absent. */
export function differences(fields: Fields, a: Value, b: Value, ignoresZeros = false): FieldPath[] {
  const significant = (values: Value[]): Value[] =>
    ignoresZeros ? values.filter((value) => !isZero(value)) : values;
  return [...fields].flatMap(([name, { inner, type }]): FieldPath[] => {
    const [left, right] = [valuesAt(a, [name]), valuesAt(b, [name])];
    if (comparableAll(significant(left)) === comparableAll(significant(right))) return [];
    const isKnown = isWhollyKnown(left) && isWhollyKnown(right);
    if (!inner || type.kind === "map") return isKnown ? [[name]] : [];
    const within = differences(inner, left, right, ignoresZeros).map((path) => [name, ...path]);
    const isResized = objectsAt(left, []).length !== objectsAt(right, []).length;
    return within.length === 0 && isKnown && isResized ? [[name]] : within;
  });
}

/** The paths that are null in one object and empty in the other. Only the legacy SDK takes those to be the same. */
export function nullOrEmpty(fields: Fields, a: Value, b: Value): FieldPath[] {
  return [...fields].flatMap(([name, { inner }]): FieldPath[] => {
    const [left, right] = [valuesAt(a, [name]), valuesAt(b, [name])];
    const both = [...left, ...right];
    if (left.length === 0 || left.length !== right.length) return [];
    if (both.every(isAbsent)) return left.includes(null) === right.includes(null) ? [] : [[name]];
    return inner ? nullOrEmpty(inner, left, right).map((path) => [name, ...path]) : [];
  });
}

/** Whether equal values are unlikely to be chance: several different ones, or one that is long. */
export const areTelling = (values: readonly Value[]): boolean =>
  new Set(values.map(comparable)).size > 1 ||
  values.some((value) => comparable(value).length > (isNumber(value) ? 4 : 7));
