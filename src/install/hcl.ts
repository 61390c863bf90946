import { TfmuxError } from "../base/index.js";

/** A literal. Blocks are objects, and `a "b" { }` is the same as `a = { b = { } }`. */
export type HclValue = string | number | boolean | null | readonly HclValue[] | HclObject;

/** Entries keep their order, and a key may repeat, as blocks do. */
export interface HclObject {
  readonly entries: readonly HclEntry[];
}

/** One attribute or block. */
export interface HclEntry {
  readonly key: string;
  readonly value: HclValue;
  /** `FILE:LINE`, for messages. */
  readonly at: string;
}

const MAX_DEPTH = 64;
const BLANK = /\s+|(?:#|\/\/)[^\n]*|\/\*.*?\*\//sy;
const WORD = /[\p{L}_][\p{L}\p{N}_.-]*/uy;
const NUMBER = /0x[\da-f]+|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/iy;
const HEREDOC = /<<-?(\w+)\r?\n/y;
const JSON_TEXT = /[^"\\\n]+/y;
/** A template's `${ }` stays as it is written, and may hold quotes. */
const HCL_TEXT = /[^"\\\n$]+|\$\{[^}\n]{0,999}\}|\$/y;
const ESCAPE =
  /\\(?:([abfnrtv"\\/])|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|x([\da-fA-F]{2}))/y;
const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const KEYWORDS = new Map<string, HclValue>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/**
 * Reads the part of HCL that CLI configurations and dependency locks use, which has no expressions, and its JSON
 * form. Errors give a position but never the text there, which may be a token. With `references`, one such as `aws.west` is read as text.
 */
export function parseHcl(text: string, file: string, { references = false } = {}): HclObject {
  let offset = 0;
  let line = 1;

  function fail(problem: string): never {
    throw new TfmuxError("config", `${file}:${line}: ${problem}.`);
  }

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) {
      offset += match[0].length;
      line += match[0].split("\n").length - 1;
    }
    return match;
  }

  function peek(): string | undefined {
    while (take(BLANK));
    return text[offset];
  }

  function accept(character: string): boolean {
    if (peek() !== character) return false;
    offset++;
    return true;
  }

  function quoted(): string {
    let result = "";
    while (text[offset] !== '"') {
      const plain = take(isJson ? JSON_TEXT : HCL_TEXT);
      if (plain) result += plain[0];
      else if (text[offset] === "\\") result += escaped();
      else fail("this string has no closing quote");
    }
    offset++;
    return result;
  }

  function escaped(): string {
    const [, letter, ...hex] = take(ESCAPE) ?? fail('unknown escape; write a backslash as "\\\\"');
    return letter ? (CONTROLS[letter] ?? letter) : String.fromCodePoint(Number.parseInt(hex.join(""), 16));
  }

  function heredoc(marker: string): string {
    let result = "";
    for (;;) {
      const [row] = take(/[^\n]*\n|[^\n]+/y) ?? fail("a heredoc has no closing marker");
      if (row.trim() === marker) return result;
      result += row;
    }
  }

  function value(depth: number): HclValue {
    if (depth > MAX_DEPTH) fail("values are nested too deeply");
    if (accept('"')) return quoted();
    if (accept("{")) return object(depth + 1, "}");
    if (accept("[")) {
      const items: HclValue[] = [];
      while (!accept("]")) {
        items.push(value(depth + 1));
        if (!accept(",") && peek() !== "]") fail('expected "," or "]"');
      }
      return items;
    }
    const marker = take(HEREDOC)?.[1];
    if (marker) return heredoc(marker);
    const number = take(NUMBER);
    if (number) return Number(number[0]);
    const word = take(WORD)?.[0] ?? "";
    const keyword = references && word.includes(".") ? word : KEYWORDS.get(word);
    return keyword === undefined ? fail("expected a value; text needs double quotes") : keyword;
  }

  function entry(depth: number, expected: string): HclEntry {
    if (depth > MAX_DEPTH) fail("blocks are nested too deeply");
    const key = accept('"') ? quoted() : (take(WORD)?.[0] ?? fail(`expected ${expected}`));
    const at = `${file}:${line}`;
    if (accept("=") || accept(":") || peek() === "{") return { key, at, value: value(depth) };
    return { key, at, value: { entries: [entry(depth + 1, '"=" or "{"')] } };
  }

  function object(depth: number, closer: string | undefined): HclObject {
    const entries: HclEntry[] = [];
    while (peek() !== closer) {
      entries.push(entry(depth, closer ? 'a name or "}"' : "a name"));
      accept(",");
    }
    offset++;
    return { entries };
  }

  const isJson = accept("{");
  if (!isJson) return object(0, undefined);
  const json = object(0, "}");
  return peek() === undefined ? json : fail("expected the end of the file");
}

/** An error about an entry. Like the parser's, it names the place and not the value. */
export function invalid({ at, key }: HclEntry, problem: string): TfmuxError {
  return new TfmuxError("config", `${at}: ${key} ${problem}.`);
}

/** What a block holds. JSON may write one block as a list of objects. */
export function childrenOf(entry: HclEntry): readonly HclEntry[] {
  return [entry.value].flat().flatMap((item) => {
    if (typeof item === "object" && item !== null && "entries" in item && !Array.isArray(item))
      return (item as HclObject).entries;
    throw invalid(entry, "must be a block");
  });
}

/** The last entry with this key in a block. */
export function childOf(entry: HclEntry, key: string): HclEntry | undefined {
  return childrenOf(entry).findLast((child) => child.key === key);
}

/** The value of an entry that must be a string. */
export function stringOf(entry: HclEntry): string {
  if (typeof entry.value !== "string") throw invalid(entry, "must be a string");
  return entry.value;
}

/** The value of an entry that must be a list of strings, and is empty if absent. */
export function stringsOf(entry: HclEntry | undefined): string[] {
  if (!entry) return [];
  const { value } = entry;
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
  throw invalid(entry, "must be a list of strings");
}

/** The value of an entry that must be a whole number, if there is one. */
export function countOf(entry: HclEntry | undefined): number | undefined {
  if (entry && !/^\d+$/.test(String(entry.value))) throw invalid(entry, "must be a whole number");
  return entry && Number(entry.value);
}
