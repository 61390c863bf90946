import {
  dynamicType,
  listOf,
  mapOf,
  memberType,
  objectOf,
  sameType,
  stringType,
  type Type,
  tupleOf,
} from "./type.js";

function membersOf(type: Type): readonly Type[] {
  if (type.kind === "object") return [...type.attributes.values()];
  return type.kind === "tuple" ? type.elements : "element" in type ? [type.element] : [];
}

/** The one type to which Terraform converts values of all these, if there is one. A null fits any. */
export function unify(given: readonly Type[]): Type | undefined {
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
