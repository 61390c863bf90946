import { convert } from "./convert.js";
import { distinct } from "./equality.js";
import { ValueError } from "./error.js";
import type { Path } from "./path.js";
import {
  dynamicType,
  hasDynamic,
  listOf,
  mapOf,
  memberType,
  objectOf,
  sameType,
  stringType,
  type Type,
  tupleOf,
} from "./type.js";
import { Dynamic, isArray, isMap, type Value } from "./value.js";

function membersOf(type: Type): readonly Type[] {
  if (type.kind === "object") return [...type.attributes.values()];
  return type.kind === "tuple" ? type.elements : "element" in type ? [type.element] : [];
}

/** The one type to which Terraform converts values of all these, if there is one. A null fits any. */
function unify(given: readonly Type[]): Type | undefined {
  const types = given.filter(({ kind }) => kind !== "dynamic");
  const [first = dynamicType] = types;
  if (types.every((type) => sameType(type, first))) return first;
  const all = (...kinds: Type["kind"][]): boolean => types.every(({ kind }) => kinds.includes(kind));
  if (all("string", "number", "bool"))
    return types.some(({ kind }) => kind === "string") ? stringType : undefined;

  const selectors = [...(first.kind === "object" ? first.attributes.keys() : membersOf(first).keys())];
  const isAlike = types.every(
    (type) => membersOf(type).length === selectors.length && selectors.every((key) => memberType(type, key)),
  );
  if (isAlike && (all("object") || all("tuple"))) {
    const members = selectors.flatMap(
      (key) => unify(types.map((type) => memberType(type, key) as Type)) ?? [],
    );
    if (members.length < selectors.length) return undefined;
    return all("tuple")
      ? tupleOf(members)
      : objectOf(members.map((type, at) => [String(selectors[at]), type]));
  }
  const isKeyed = all("object", "map");
  const element = (isKeyed || all("tuple", "list", "set")) && unify(types.flatMap(membersOf));
  return element ? (isKeyed ? mapOf : listOf)(element) : undefined;
}

/** A configured value in which the members of each collection of dynamic values have been given one type. */
export function withUnifiedMembers(type: Type, value: Value, path: Path): Value {
  if (!hasDynamic(type) || !(isArray(value) || isMap(value))) return value;
  const mapped = (change: (item: Value, key: string | number) => Value): Value =>
    isArray(value) ? value.map(change) : new Map([...value].map(([key, item]) => [key, change(item, key)]));
  if (!("element" in type) || type.element.kind !== "dynamic")
    return mapped((item, key) => withUnifiedMembers(memberType(type, key) ?? dynamicType, item, path));
  const common = unify(
    [...value.values()].map((item) => (item instanceof Dynamic ? item.type : dynamicType)),
  );
  if (!common) throw new ValueError(path, "its members must all have one type, or be convertible to one");
  if (common.kind === "dynamic") return value;
  const result = mapped((item) => new Dynamic(common, convert(common, item, path)));
  return type.kind === "set" && isArray(result) ? distinct(dynamicType, result) : result;
}
