import { convert } from "./convert.js";
import type { Path } from "./path.js";
import { dynamicType, memberType, objectOf, type Type, tupleOf } from "./type.js";
import { Dynamic, isArray, isMap, type Value } from "./value.js";

/** Whether the type is a collection that travels as one dynamic value. */
export function isUntyped(type: Type): boolean {
  return "untyped" in type && type.untyped === true;
}

/** An `untyped` collection as it travels: a tuple or object in which each dynamic slot shows its own type. */
export function asDynamic(type: Type, value: Value): Dynamic {
  const own = concreteType(type, value);
  return new Dynamic(own, convert(own, value));
}

function concreteType(slot: Type, content: Value): Type {
  if (content instanceof Dynamic) return content.type;
  const member = (selector: string | number, item: Value): Type =>
    concreteType(memberType(slot, selector) ?? dynamicType, item);
  if (slot.kind !== "object" && !isUntyped(slot)) return slot;
  if (isArray(content)) return tupleOf(content.map((item, index) => member(index, item)));
  return isMap(content) ? objectOf([...content].map(([key, item]) => [key, member(key, item)])) : slot;
}

/** The reverse of `asDynamic`: each dynamic slot gets its type back. */
export function fromDynamic(type: Type, { type: own, value }: Dynamic, path: Path): Value {
  return convert(type, refill(type, own, value), path);
}

function refill(slot: Type, own: Type, content: Value): Value {
  if (slot.kind === "dynamic") return own.kind === "dynamic" ? content : new Dynamic(own, content);
  const member = (selector: string | number, item: Value): Value =>
    refill(memberType(slot, selector) ?? dynamicType, memberType(own, selector) ?? dynamicType, item);
  if (isArray(content)) return content.map((item, index) => member(index, item));
  return isMap(content) ? new Map([...content].map(([key, item]) => [key, member(key, item)])) : content;
}
