import { isNumber, type Json, memberType, numberText, type Type } from "../cty/index.js";

export type JsonObject = ReadonlyMap<string, Json>;

export function isJsonArray(json: Json | undefined): json is readonly Json[] {
  return Array.isArray(json);
}

export function isJsonObject(json: Json | undefined): json is JsonObject {
  return json instanceof Map;
}

/** The content of what looks like a dynamic slot: an object of just `type` and `value`. */
export function dynamicContent(json: Json): Json | undefined {
  return isJsonObject(json) && json.size === 2 && json.has("type") ? json.get("value") : undefined;
}

/** Whether there is no data: null, or a collection with no members. */
export function isBlank(json: Json): boolean {
  return json === null || (isJsonArray(json) && json.length === 0) || (isJsonObject(json) && json.size === 0);
}

/** Whether two documents hold the same data. An attribute that one lacks may be blank in the other. */
export function sameData(a: Json | undefined, b: Json | undefined): boolean {
  if (a === undefined || b === undefined) return isBlank(a ?? b ?? null);
  if (isJsonArray(a) && isJsonArray(b)) {
    return a.length === b.length && a.every((item, index) => sameData(item, b[index]));
  }
  if (isJsonObject(a) && isJsonObject(b)) {
    for (const [key, item] of a) if (!sameData(item, b.get(key))) return false;
    for (const [key, item] of b) if (!a.has(key) && !isBlank(item)) return false;
    return true;
  }
  return isNumber(a) && isNumber(b) ? numberText(a) === numberText(b) : a === b;
}

/** The document without the attributes that its type no longer has. Whatever else does not fit is left. */
export function withoutUndeclared(type: Type, json: Json): Json {
  if ("untyped" in type && type.untyped) return json;
  if (isJsonArray(json) && (type.kind === "list" || type.kind === "set")) {
    return json.map((item) => withoutUndeclared(type.element, item));
  }
  if (!isJsonObject(json) || (type.kind !== "object" && type.kind !== "map")) return json;
  const kept = new Map<string, Json>();
  for (const [key, item] of json) {
    const member = memberType(type, key);
    if (member) kept.set(key, withoutUndeclared(member, item));
  }
  return kept;
}
