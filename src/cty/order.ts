import { compareNumbers, numberText } from "./number.js";
import { compareText, dynamicType, memberType, type Type } from "./type.js";
import {
  Dynamic,
  isArray,
  isMap,
  isNull,
  isNumber,
  isUnknown,
  type ObjectValue,
  unwrap,
  type Value,
} from "./value.js";

/**
 * A set's members in the order in which Terraform sends and stores them. Order has no meaning in a set, yet
 * providers see it, and it becomes a list's order when a release changes the type.
 */
export function inSetOrder(type: Type, members: readonly Value[]): readonly Value[] {
  if (members.length < 2) return members;
  const keyed = members.map((member) => {
    const [own, content] = unwrap(type, member);
    const rank = isNull(content) ? 2 : isUnknown(content) ? 1 : 0;
    const key = isNumber(content) || typeof content === "string" ? content : sortKey(own, content);
    return { member, rank, key };
  });
  keyed.sort(({ rank: r, key: a }, { rank: s, key: b }) => {
    if (r !== s) return r - s;
    return isNumber(a) && isNumber(b) ? compareNumbers(a, b) : compareText(String(a), String(b));
  });
  return keyed.map(({ member }) => member);
}

/** A map's entries in key order. */
export function inKeyOrder(map: ObjectValue): [string, Value][] {
  return [...map].sort(([a], [b]) => compareText(a, b));
}

/** The value with every set in it, at any depth, in that order. */
export function withSetsInOrder(slot: Type, value: Value): Value {
  if (value instanceof Dynamic) return new Dynamic(value.type, withSetsInOrder(value.type, value.value));
  const member = (selector: string | number, item: Value): Value =>
    withSetsInOrder(memberType(slot, selector) ?? dynamicType, item);
  if (isMap(value)) return new Map([...value].map(([key, item]) => [key, member(key, item)]));
  if (!isArray(value)) return value;
  return (slot.kind === "set" ? inSetOrder(slot.element, value) : value).map((item, i) => member(i, item));
}

/** Without these, each level of nested sets would double the work. */
const sortKeys = new WeakMap<object, { type: Type; key: string }>();

function sortKey(slot: Type, value: Value): string {
  const [type, content] = unwrap(slot, value);
  if (!isArray(content) && !isMap(content)) return describe(type, content);
  const known = sortKeys.get(content);
  if (known?.type === type) return known.key;
  const key = describe(type, content);
  sortKeys.set(content, { type, key });
  return key;
}

/** Terraform orders members that are not primitives by a text of this form. */
function describe(type: Type, content: Value): string {
  const member = (selector: string | number, item: Value): string =>
    `${sortKey(memberType(type, selector) ?? dynamicType, item)};`;
  if (isArray(content)) {
    const items = type.kind === "set" ? inSetOrder(type.element, content) : content;
    const text = items.map((item, index) => member(index, item)).join("");
    return type.kind === "tuple" ? `<${text}>` : `[${text}]`;
  }
  if (isMap(content)) {
    if (type.kind === "object") {
      return `<${[...type.attributes.keys()].map((name) => member(name, content.get(name) ?? null)).join("")}>`;
    }
    const entries = inKeyOrder(content).map(([key, item]) => `${JSON.stringify(key)}:${member(key, item)}`);
    return `{${entries.join("")}}`;
  }
  if (isNumber(content)) return numberText(content);
  if (typeof content === "string") return JSON.stringify(content);
  return content === null ? "~" : content === true ? "T" : content === false ? "F" : "?";
}
