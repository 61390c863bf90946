import { ValueError } from "./error.js";
import type { Json } from "./json-text.js";
import { boolType, dynamicType, numberType, objectOf, stringType, type Type, tupleOf } from "./type.js";

const PRIMITIVES = new Map([stringType, numberType, boolType, dynamicType].map((t) => [t.kind as Json, t]));

/** A type in Terraform's JSON notation, such as `["list","string"]`. */
export function typeToJson(type: Type): Json {
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind === "object") {
    return ["object", new Map([...type.attributes].map(([name, member]) => [name, typeToJson(member)]))];
  }
  return "element" in type ? [type.kind, typeToJson(type.element)] : type.kind;
}

/** Reads Terraform's JSON notation. Optional attributes become ordinary ones, which are null when absent. */
export function typeFromJson(json: Json): Type {
  const primitive = PRIMITIVES.get(json);
  if (primitive) return primitive;
  const [kind, detail]: readonly Json[] = Array.isArray(json) ? json : [];
  if ((kind === "list" || kind === "set" || kind === "map") && detail !== undefined) {
    return { kind, element: typeFromJson(detail) };
  }
  if (kind === "tuple" && Array.isArray(detail)) return tupleOf(detail.map(typeFromJson));
  if (kind === "object" && detail instanceof Map) {
    return objectOf([...detail].map(([name, member]) => [name, typeFromJson(member)]));
  }
  throw new ValueError([], "malformed type description");
}
