import { type Json, memberType, type Type } from "../cty/index.js";
import type { JsonObject } from "./json.js";

/** What Terraform wrote before 0.12 for a value that was not yet known. */
export const LEGACY_UNKNOWN = "74D93920-ED26-11E3-AC10-0800200C9A66";

/** Whether a key is flatmap's count of a list (`#`) or map (`%`). */
export function isCountKey(key: string): boolean {
  return key === "#" || key === "%";
}

/**
 * Gathers flatmap keys such as `rule.0.port` under their first step, and builds each such member by its type.
 * Keys with no dot, and those whose first step the type lacks, are left as they are.
 */
export function gatherFlat(type: Type, flat: JsonObject): JsonObject {
  const result = new Map<string, Json>();
  const groups = new Map<string, Map<string, Json>>();
  for (const [key, item] of flat) {
    const dot = key.indexOf(".");
    const head = key.slice(0, Math.max(dot, 0));
    const member = dot > 0 ? typeOfMember(type, head) : undefined;
    // A structured value beside the flat keys is the newer of the two.
    if (!member || !isStructured(member) || (flat.get(head) ?? null) !== null) result.set(key, item);
    else groups.set(head, (groups.get(head) ?? new Map()).set(key.slice(dot + 1), item));
  }
  for (const [head, group] of groups) result.set(head, expand(typeOfMember(type, head) ?? type, group));
  return result;
}

function typeOfMember(type: Type, key: string): Type | undefined {
  return memberType(type, type.kind === "tuple" ? Number(key) : key);
}

function isStructured(type: Type): boolean {
  return "element" in type || type.kind === "object" || type.kind === "tuple";
}

function expand(type: Type, flat: JsonObject): Json {
  // A block that is one object today was a list then.
  const own: Type = type.kind === "object" && flat.has("#") ? { kind: "list", element: type } : type;
  const members = gatherFlat(own, new Map([...flat].filter(([key]) => !isCountKey(key))));
  if (own.kind === "map" || own.kind === "object") return members;
  // A list's keys are its indexes, and a set's are hashes.
  return [...members].sort(([a], [b]) => Number(a) - Number(b) || 0).map(([, item]) => item);
}
