import { ValueError } from "./error.js";
import { MAX_DEPTH } from "./limits.js";
import { BigNumber, toNum } from "./number.js";
import { bare, Dynamic, isArray, isMap, Unknown, type Value } from "./value.js";

/** Ordinary JavaScript data as a loose value, ready for `convert`. `undefined` is null. */
export function fromPlain(data: unknown): Value {
  return read(data, 0);
}

function read(data: unknown, depth: number): Value {
  if (data === null || data === undefined) return null;
  if (typeof data === "string" || typeof data === "boolean") return data;
  if (typeof data === "number" || typeof data === "bigint") return toNum(data);
  if (data instanceof Unknown || data instanceof Dynamic || data instanceof BigNumber) return data;
  if (typeof data !== "object") throw new ValueError([], `a ${typeof data} is not data`);
  if (depth > MAX_DEPTH) throw new ValueError([], `nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(data)) return data.map((item) => read(item, depth + 1));
  const entries = data instanceof Map ? [...data] : Object.entries(data);
  return new Map(entries.map(([key, item]) => [String(key), read(item, depth + 1)]));
}

/** A value as ordinary objects and arrays. `Unknown` and `BigNumber` stay; dynamic slots lose their type. */
export function toPlain(value: Value): unknown {
  const content = bare(value);
  if (isArray(content)) return content.map(toPlain);
  return isMap(content)
    ? Object.fromEntries([...content].map(([key, item]) => [key, toPlain(item)]))
    : content;
}
