import { convertAt } from "./convert.js";
import { ValueError } from "./error.js";
import type { Json } from "./json-text.js";
import { inSetOrder } from "./order.js";
import type { Step } from "./path.js";
import { dynamicType, memberType, type Type } from "./type.js";
import { typeFromJson, typeToJson } from "./type-json.js";
import { asDynamic, fromDynamic, isUntyped } from "./untyped.js";
import { Dynamic, isArray, isMap, Unknown, type Value } from "./value.js";

/** A value in the JSON form of Terraform's state, where a dynamic slot is `{"value", "type"}`. */
export function toJson(type: Type, value: Value): Json {
  return write(type, value, []);
}

function write(type: Type, value: Value, path: Step[]): Json {
  if (value instanceof Unknown) throw new ValueError(path, "an unknown value cannot be written as JSON");
  if (value instanceof Dynamic) {
    return new Map([
      ["type", typeToJson(value.type)],
      ["value", write(value.type, value.value, path)],
    ]);
  }
  if (value !== null && isUntyped(type)) return write(type, asDynamic(type, value), path);
  const member = (step: Step, selector: string | number, item: Value): Json => {
    path.push(step);
    const json = write(memberType(type, selector) ?? dynamicType, item, path);
    path.pop();
    return json;
  };
  if (isArray(value)) {
    const items = type.kind === "set" ? inSetOrder(type.element, value) : value;
    return items.map((item, index) => member(index, index, item));
  }
  if (!isMap(value)) return value;
  const object = new Map<string, Json>();
  for (const [key, item] of value) object.set(key, member(type.kind === "map" ? { key } : key, key, item));
  return object;
}

/** Reads the JSON form as Terraform does: primitives convert, and absent attributes are null. */
export function fromJson(type: Type, json: Json): Value {
  return convertAt(type, json, [], readDynamic);
}

function readDynamic(content: Value, path: Step[], slot: Type): Value {
  const [description, json] = isMap(content) ? [content.get("type"), content.get("value")] : [];
  if (description === undefined || json === undefined) {
    throw new ValueError(path, 'expected a dynamic value, an object of "type" and "value"');
  }
  const type = typeFromJson(description as Json);
  const value = convertAt(type, json, path, readDynamic);
  if (slot.kind !== "dynamic") return fromDynamic(slot, new Dynamic(type, value), path);
  return type.kind === "dynamic" ? value : new Dynamic(type, value);
}
