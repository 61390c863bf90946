import { distinct } from "./equality.js";
import { ValueError } from "./error.js";
import { parseJson, stringifyJson } from "./json-text.js";
import { MAX_DEPTH } from "./limits.js";
import { ARRAY, MAP, Reader, Writer } from "./msgpack-bytes.js";
import { readUnknown, writeUnknown } from "./msgpack-unknown.js";
import { numberFault, parseNumber } from "./number.js";
import { inKeyOrder, inSetOrder } from "./order.js";
import type { Step } from "./path.js";
import { describeType, memberType, type Type } from "./type.js";
import { typeFromJson, typeToJson } from "./type-json.js";
import { asDynamic, fromDynamic, isUntyped } from "./untyped.js";
import { Dynamic, describeValue, isArray, isMap, isNumber, Unknown, type Value } from "./value.js";

/** Encodes a value as providers expect it. Throws a `ValueError` if it does not conform to the type. */
export function toMsgpack(type: Type, value: Value): Uint8Array {
  const writer = new Writer();
  write(writer, type, value, []);
  return writer.finish();
}

function write(out: Writer, type: Type, value: Value, path: Step[]): void {
  const member = (step: Step, memberType: Type, item: Value): void => {
    path.push(step);
    write(out, memberType, item, path);
    path.pop();
  };
  if (value === null || (type.kind === "bool" && typeof value === "boolean")) out.constant(value);
  else if (value instanceof Unknown) writeUnknown(out, value);
  else if (type.kind === "string" && typeof value === "string") out.text(value);
  else if (type.kind === "number" && isNumber(value) && !Number.isNaN(value)) out.number(value);
  else if (type.kind === "object" && isMap(value) && value.size === type.attributes.size) {
    out.header(MAP, value.size);
    for (const [name, attribute] of type.attributes) {
      const item = value.get(name);
      if (item === undefined) throw new ValueError([...path, name], "the attribute is missing");
      out.text(name);
      member(name, attribute, item);
    }
  } else if (type.kind === "dynamic" && value instanceof Dynamic) {
    out.header(ARRAY, 2);
    out.binary(Buffer.from(stringifyJson(typeToJson(value.type))));
    write(out, value.type, value.value, path);
  } else if (isUntyped(type)) write(out, { kind: "dynamic" }, asDynamic(type, value), path);
  else if (type.kind === "map" && isMap(value)) {
    out.header(MAP, value.size);
    for (const [key, item] of inKeyOrder(value)) {
      out.text(key);
      member({ key }, type.element, item);
    }
  } else if ((type.kind === "list" || type.kind === "set") && isArray(value)) {
    out.header(ARRAY, value.length);
    const items = type.kind === "set" ? inSetOrder(type.element, value) : value;
    for (const [index, item] of items.entries()) member(index, type.element, item);
  } else if (type.kind === "tuple" && isArray(value) && value.length === type.elements.length) {
    out.header(ARRAY, value.length);
    for (const [index, element] of type.elements.entries()) member(index, element, value[index] ?? null);
  } else throw new ValueError(path, `expected ${describeType(type)}, found ${describeValue(value)}`);
}

/** Decodes a value of the given type. Throws a `ValueError`, and nothing else, for any other bytes. */
export function fromMsgpack(type: Type, bytes: Uint8Array): Value {
  const reader = new Reader(bytes);
  const value = read(reader, type, [], 0);
  if (!reader.done) throw new ValueError([], "unexpected bytes after the msgpack value");
  return value;
}

function read(input: Reader, type: Type, path: Step[], depth: number): Value {
  const constant = input.constant();
  if (constant === null || (constant !== undefined && type.kind === "bool")) return constant;
  const extension = constant === undefined ? input.extension() : undefined;
  if (extension) return readUnknown(extension.code, extension.payload);
  if (depth > MAX_DEPTH) throw new ValueError(path, `nested more than ${MAX_DEPTH} deep`);
  const value = constant === undefined ? readKnown(input, type, path, depth + 1) : undefined;
  if (value === undefined) throw new ValueError(path, `expected ${describeType(type)}`);
  return value;
}

function readKnown(input: Reader, type: Type, path: Step[], depth: number): Value | undefined {
  if (type.kind === "string") return input.text()?.normalize();
  if (type.kind === "bool") return undefined;
  if (type.kind === "number") {
    const given = input.number() ?? input.text() ?? "";
    const number = typeof given === "string" ? parseNumber(given) : given;
    const fault = number === undefined && numberFault(String(given));
    if (fault) throw new ValueError(path, fault);
    return Number.isNaN(number) ? undefined : number;
  }
  if (type.kind === "dynamic" || isUntyped(type)) {
    const description = input.count(ARRAY) === 2 ? input.text() : undefined;
    if (description === undefined) return undefined;
    const own = typeFromJson(parseJson(description));
    const value = read(input, own, path, depth);
    if (type.kind !== "dynamic") return fromDynamic(type, new Dynamic(own, value), path);
    return own.kind === "dynamic" ? value : new Dynamic(own, value);
  }
  const member = (step: Step, selector: string | number): Value => {
    path.push(step);
    const slot = memberType(type, selector);
    if (!slot) throw new ValueError(path, "there is no such attribute or element");
    const value = read(input, slot, path, depth);
    path.pop();
    return value;
  };
  if (type.kind === "object" || type.kind === "map") {
    const count = input.count(MAP);
    if (count === undefined) return undefined;
    const entries = new Map<string, Value>();
    for (let index = 0; index < count; index++) {
      const key = input.text();
      if (key === undefined) return undefined;
      if (type.kind === "map") entries.set(key.normalize(), member({ key }, key));
      else entries.set(key, member(key, key));
    }
    if (type.kind !== "object" || entries.size === type.attributes.size) return entries;
    const missing = [...type.attributes.keys()].find((name) => !entries.has(name)) ?? "";
    throw new ValueError([...path, missing], "the attribute is missing");
  }
  const count = input.count(ARRAY);
  if (count === undefined || (type.kind === "tuple" && count !== type.elements.length)) return undefined;
  const items: Value[] = [];
  for (let index = 0; index < count; index++) items.push(member(index, index));
  return type.kind === "set" ? distinct(type.element, items) : items;
}
