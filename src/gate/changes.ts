import {
  bare,
  dynamicType,
  equals,
  isArray,
  isMap,
  isNull,
  isUnknown,
  isWhollyKnown,
  memberType,
  type Path,
  type Step,
  selectorOf,
  type Type,
  type Value,
  valueAt,
} from "../cty/index.js";
import { attributesAlong, type Block, impliedType } from "../schema/index.js";

/** A place where two versions of an object differ. */
export interface Difference {
  readonly path: Path;
  readonly before: Value;
  readonly after: Value;
  /** Set for a collection of objects that is compared as a whole, and so may hold changes with different causes. */
  readonly compound?: boolean;
}

/** A difference between the prior and the planned state. */
export interface Change extends Difference {
  /** Set if the configuration leaves the attribute to the provider. It says whether the planned value is known yet. */
  readonly computed?: "known" | "unknown";
}

/** The places where two values differ. A set, or a list whose length changed, counts as one place. */
export function differences(type: Type, before: Value, after: Value, path: Path = []): Difference[] {
  if (isWhollyKnown(after) && equals(type, before, after)) return [];
  const within = (step: Step, a: Value | undefined, b: Value | undefined): Difference[] =>
    differences(memberType(type, selectorOf(step)) ?? dynamicType, a ?? null, b ?? null, [...path, step]);
  let found: Difference[] = [];
  if (isMap(before) && isMap(after)) {
    found = [...new Set([...before.keys(), ...after.keys()])].flatMap((key) =>
      within(type.kind === "map" ? { key } : key, before.get(key), after.get(key)),
    );
  } else if (isArray(before) && isArray(after) && type.kind !== "set" && before.length === after.length) {
    found = after.flatMap((item, index) => within(index, before[index], item));
  }
  if (found.length > 0) return found;
  const compound = "element" in type && type.element.kind === "object";
  return [{ path, before, after, ...(compound && { compound }) }];
}

/** What a plan changes. */
export function plannedChanges(block: Block, prior: Value, config: Value, planned: Value): Change[] {
  return differences(impliedType(block), prior, planned).map((difference) => {
    const { path, after } = difference;
    if (isSet(block, config, path)) return difference;
    if (isUnknown(after)) return { ...difference, computed: "unknown" };
    const attribute = attributesAlong(block, path).find(({ computed }) => computed);
    return attribute ? { ...difference, computed: "known" } : difference;
  });
}

/** Whether there is no data: null, or an empty string or collection. */
export function isEmpty(value: Value): boolean {
  const content = bare(value);
  if (isArray(content)) return content.length === 0;
  return isMap(content) ? content.size === 0 : content === null || content === "";
}

/** Whether a configuration gives a value at a path. A block that is not written is an empty collection. */
export function isSet(block: Block, config: Value, path: Path): boolean {
  const value = valueAt(impliedType(block), config, path)?.value ?? null;
  return !isNull(value) && (value === "" || !isEmpty(value));
}

/** Copies the values at `paths` from `source` into `value`. Each path must come from `differences` of the two. */
export function withValuesOf(source: Value, value: Value, paths: readonly Path[]): Value {
  const put = (
    from: Value | undefined,
    into: Value | undefined,
    [step, ...rest]: Path,
  ): Value | undefined => {
    if (step === undefined) return from;
    const selector = selectorOf(step);
    if (isArray(from) && isArray(into) && typeof selector === "number")
      return into.with(selector, put(from[selector], into[selector], rest) ?? null);
    if (!isMap(from) || !isMap(into) || typeof selector !== "string") return into;
    const [result, member] = [new Map(into), put(from.get(selector), into.get(selector), rest)];
    if (member === undefined) result.delete(selector);
    else result.set(selector, member);
    return result;
  };
  return paths.reduce<Value>((result, path) => put(source, result, path) ?? null, value);
}
