import { BigNumber, type Num } from "./number.js";
import { type Path, selectorOf } from "./path.js";
import { dynamicType, memberType, type Type } from "./type.js";

/** One end of the range in which an unknown number will lie. */
export interface Bound {
  readonly value: Num;
  readonly inclusive: boolean;
}

/** What is already certain about a value that is not yet known. */
export interface Refinements {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly min?: Bound;
  readonly max?: Bound;
  readonly minLength?: number;
  readonly maxLength?: number;
}

/** A value that will be known only after apply. */
export class Unknown {
  readonly refinements: Refinements;

  constructor(refinements: Refinements = {}) {
    this.refinements = refinements;
  }
}

/** The content of a dynamic slot, with its type. An untyped null or unknown fills the slot bare. */
export class Dynamic {
  readonly type: Type;
  readonly value: Value;

  constructor(type: Type, value: Value) {
    this.type = type;
    this.value = value;
  }
}

/** An object or a map. An object has exactly the attributes of its type. */
export type ObjectValue = ReadonlyMap<string, Value>;

/**
 * An immutable value. It does not carry its type, which callers take from the schema: lists, sets and tuples
 * are all arrays, and objects and maps are both Maps.
 */
export type Value = null | boolean | string | Num | Unknown | Dynamic | readonly Value[] | ObjectValue;

/** The unknown of which nothing is certain. */
export const unknown: Unknown = new Unknown();

export function isArray(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMap(value: Value | undefined): value is ObjectValue {
  return value instanceof Map;
}

export function isNumber(value: Value | undefined): value is Num {
  return typeof value === "number" || value instanceof BigNumber;
}

/** The value without the wrapper of a dynamic slot. */
export function bare(value: Value): Exclude<Value, Dynamic> {
  return value instanceof Dynamic ? bare(value.value) : value;
}

/** The value's own type and its content: for a dynamic slot, those of what fills it. */
export function unwrap(type: Type, value: Value): [Type, Exclude<Value, Dynamic>] {
  return value instanceof Dynamic ? unwrap(value.type, value.value) : [type, value];
}

/** Whether the value is null, typed or not. */
export function isNull(value: Value): boolean {
  return bare(value) === null;
}

/** Whether the value itself is unknown, typed or not. */
export function isUnknown(value: Value): boolean {
  return bare(value) instanceof Unknown;
}

/** Whether there is no unknown at any depth. */
export function isWhollyKnown(value: Value): boolean {
  const content = bare(value);
  if (isArray(content) || isMap(content)) {
    for (const member of content.values()) if (!isWhollyKnown(member)) return false;
  }
  return !(content instanceof Unknown);
}

/** An attribute of an object: null if the object is null, and unknown if it is unknown. */
export function attributeOf(object: Value, name: string): Value {
  if (isMap(object)) return object.get(name) ?? null;
  return isUnknown(object) ? unknown : null;
}

/** A copy of an object with one attribute changed. */
export function withAttribute(object: ObjectValue, name: string, value: Value): ObjectValue {
  return new Map(object).set(name, value);
}

/** The value at a path with its type; unknown beneath an unknown, and `undefined` if nothing lies there. */
export function valueAt(type: Type, value: Value, path: Path): { type: Type; value: Value } | undefined {
  let found = { type, value };
  for (const step of path) {
    const [container, content] = unwrap(found.type, found.value);
    const selector = selectorOf(step);
    let member: Value | undefined;
    if (content instanceof Unknown) member = unknown;
    else if (isMap(content) && typeof selector === "string") member = content.get(selector);
    else if (isArray(content) && typeof selector === "number") member = content[selector];
    if (member === undefined) return undefined;
    found = { type: memberType(container, selector) ?? dynamicType, value: member };
  }
  return found;
}

/** The value with each unknown replaced by null. */
export function unknownsAsNull(value: Value): Value {
  if (value instanceof Dynamic) return new Dynamic(value.type, unknownsAsNull(value.value));
  if (isArray(value)) return value.map(unknownsAsNull);
  if (isMap(value)) return new Map([...value].map(([key, member]) => [key, unknownsAsNull(member)]));
  return value instanceof Unknown ? null : value;
}

/** What sort of value this is, for messages that must not show it. */
export function describeValue(value: Value): string {
  const content = bare(value);
  if (content === null) return "null";
  if (content instanceof Unknown) return "an unknown";
  if (isArray(content)) return "a list";
  if (isMap(content)) return "an object";
  return isNumber(content) ? "a number" : typeof content === "string" ? "a string" : "a bool";
}
