import { ValueError } from "./error.js";
import { MAX_DEPTH, MAX_VALUES } from "./limits.js";
import { type Num, numberFault, numberText, parseNumber } from "./number.js";
import { inKeyOrder } from "./order.js";
import { isArray, isMap, isNumber } from "./value.js";

/** A JSON document with exact numbers and with objects as Maps. Every `Json` is also a `Value`. */
export type Json = null | boolean | string | Num | readonly Json[] | ReadonlyMap<string, Json>;

const SPACE = /[ \t\r\n]*/y;
/** A short string with no escapes. V8 copies a slice this short, so it does not keep the whole text in memory. */
const PLAIN = /"[ !#-[\]-~]{0,12}"/y;
const LITERAL = /true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** Parses JSON without rounding its numbers. Errors give an offset and never quote the text. */
export function parseJson(text: string, mostValues: number = MAX_VALUES): Json {
  let offset = 0;
  let count = 0;

  function fail(reason: string): never {
    const lines = text.slice(0, offset).split("\n");
    throw new ValueError(
      [],
      `invalid JSON at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${reason}`,
    );
  }

  function peek(): string | undefined {
    if (text.charCodeAt(offset) <= 0x20) {
      SPACE.lastIndex = offset;
      SPACE.test(text);
      offset = SPACE.lastIndex;
    }
    return text[offset];
  }

  function take(token: string): boolean {
    if (peek() !== token) return false;
    offset++;
    return true;
  }

  function string(): string {
    if (peek() !== '"') fail("expected a string");
    PLAIN.lastIndex = offset;
    if (PLAIN.test(text)) {
      const plain = text.slice(offset + 1, PLAIN.lastIndex - 1);
      offset = PLAIN.lastIndex;
      return plain;
    }
    for (let end = text.indexOf('"', offset + 1); end >= 0; end = text.indexOf('"', end + 1)) {
      let escapes = 0;
      while (text[end - 1 - escapes] === "\\") escapes++;
      if (escapes % 2 === 1) continue;
      try {
        const parsed: string = JSON.parse(text.slice(offset, end + 1));
        offset = end + 1;
        return parsed;
      } catch {
        break;
      }
    }
    return fail("malformed string");
  }

  function members(close: string, read: () => void): void {
    if (take(close)) return;
    do read();
    while (take(","));
    if (!take(close)) fail(`expected "," or "${close}"`);
  }

  function value(depth: number): Json {
    if (depth > MAX_DEPTH) fail(`nested more than ${MAX_DEPTH} deep`);
    if (++count > mostValues) fail(`more than ${MAX_VALUES} values`);
    if (peek() === '"') return string();
    if (take("[")) {
      const items: Json[] = [];
      members("]", () => items.push(value(depth + 1)));
      return items;
    }
    if (take("{")) {
      const entries = new Map<string, Json>();
      members("}", () => {
        const key = string();
        if (!take(":")) fail('expected ":"');
        entries.set(key, value(depth + 1));
      });
      return entries;
    }
    if (text.startsWith("null", offset)) {
      offset += 4;
      return null;
    }
    LITERAL.lastIndex = offset;
    const literal = LITERAL.exec(text)?.[0] ?? fail("expected a value");
    offset += literal.length;
    if (literal === "true" || literal === "false") return literal === "true";
    return parseNumber(literal) ?? fail(numberFault(literal) ?? "expected a number");
  }

  const result = value(0);
  if (peek() !== undefined) fail("unexpected text after the value");
  return result;
}

/** Canonical JSON: keys in order, numbers in full, no spaces. */
export function stringifyJson(json: Json): string {
  if (json === null) return "null";
  if (typeof json === "string") return JSON.stringify(json);
  if (isArray(json)) return `[${(json as readonly Json[]).map(stringifyJson).join(",")}]`;
  if (isMap(json)) {
    const entries = inKeyOrder(json).map(
      ([key, item]) => `${JSON.stringify(key)}:${stringifyJson(item as Json)}`,
    );
    return `{${entries.join(",")}}`;
  }
  if (typeof json === "number" && !Number.isFinite(json)) {
    throw new ValueError([], "an infinite number cannot be written as JSON");
  }
  return isNumber(json) ? numberText(json) : JSON.stringify(json);
}
