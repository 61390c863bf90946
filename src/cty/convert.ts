import { distinct } from "./equality.js";
import { ValueError } from "./error.js";
import { MAX_DEPTH } from "./limits.js";
import { numberFault, numberText, parseNumber } from "./number.js";
import type { Path, Step } from "./path.js";
import {
  boolType,
  describeType,
  dynamicType,
  memberType,
  numberType,
  objectOf,
  stringType,
  type Type,
  tupleOf,
} from "./type.js";
import { bare, Dynamic, describeValue, isArray, isMap, isNumber, Unknown, type Value } from "./value.js";

const BOOLS = new Map<Value, boolean>([
  [true, true],
  ["true", true],
  ["1", true],
  [false, false],
  ["false", false],
  ["0", false],
]);

/**
 * Gives loose data a type, with the conversions that Terraform applies to configuration: `"5"` for a number,
 * `5` for a string, repeats dropped from a set, text in Unicode's composed form. Absent attributes become
 * null, and a dynamic slot takes the type that its content suggests. Throws a `ValueError` under `path`.
 */
export function convert(type: Type, value: Value, path: Path = []): Value {
  return convertAt(type, value, [...path], inferred);
}

/** Turns the content of a dynamic slot, or of an `untyped` collection, into a value. */
export type Fill = (content: Value, path: Step[], slot: Type) => Value;

const inferred: Fill = (content, path, slot) => {
  if (slot.kind !== "dynamic") return convertAt({ ...slot, untyped: false } as Type, content, path, inferred);
  if (content instanceof Dynamic) return content;
  const type = inferType(content);
  return new Dynamic(type, convertAt(type, content, path, inferred));
};

/** `convert`, with the caller's way of filling a dynamic slot. `path` is a stack, restored on return. */
export function convertAt(type: Type, loose: Value, path: Step[], fill: Fill): Value {
  const value = bare(loose);
  if (type.kind === "dynamic") {
    return loose === null || loose instanceof Unknown ? loose : fill(loose, path, type);
  }
  if (value === null || value instanceof Unknown) return value;
  if (path.length > MAX_DEPTH) throw new ValueError(path, `nested more than ${MAX_DEPTH} deep`);
  if ("untyped" in type && type.untyped) return fill(loose, path, type);
  const member = (step: Step, memberType: Type, item: Value): Value => {
    path.push(step);
    const converted = convertAt(memberType, item, path, fill);
    path.pop();
    return converted;
  };
  switch (type.kind) {
    case "string":
      if (typeof value === "string") return value.normalize();
      if (isNumber(value)) return numberText(value);
      if (typeof value === "boolean") return String(value);
      break;
    case "number": {
      const number = typeof value === "string" ? parseNumber(value) : value;
      if (isNumber(number) && !Number.isNaN(number)) return number;
      const fault = typeof value === "string" && numberFault(value);
      if (fault) throw new ValueError(path, fault);
      break;
    }
    case "bool": {
      const bool = BOOLS.get(value);
      if (bool !== undefined) return bool;
      break;
    }
    case "list":
    case "set": {
      if (!isArray(value)) break;
      const items = value.map((item, index) => member(index, type.element, item));
      return type.kind === "set" ? distinct(type.element, items) : items;
    }
    case "tuple":
      if (!isArray(value) || value.length !== type.elements.length) break;
      return type.elements.map((element, index) => member(index, element, value[index] ?? null));
    case "map":
      if (!isMap(value)) break;
      return new Map([...value].map(([key, item]) => [key.normalize(), member({ key }, type.element, item)]));
    case "object": {
      if (!isMap(value)) break;
      for (const name of value.keys()) {
        if (!memberType(type, name)) throw new ValueError([...path, name], "there is no such attribute");
      }
      const object = new Map<string, Value>();
      for (const [name, attribute] of type.attributes) {
        object.set(name, member(name, attribute, value.get(name) ?? null));
      }
      return object;
    }
  }
  throw new ValueError(path, `expected ${describeType(type)}, found ${describeValue(value)}`);
}

/** The type that Terraform gives a literal: arrays are tuples, and Maps are objects. */
function inferType(value: Value): Type {
  if (value instanceof Dynamic) return value.type;
  if (isArray(value)) return tupleOf(value.map(inferType));
  if (isMap(value)) return objectOf([...value].map(([name, member]) => [name, inferType(member)]));
  if (isNumber(value)) return numberType;
  return typeof value === "string" ? stringType : typeof value === "boolean" ? boolType : dynamicType;
}
