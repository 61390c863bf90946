import { decode, ExtData } from "@msgpack/msgpack";
import { Decimal } from "decimal.js";

/** A type as the protocol writes it in JSON. */
export type WireType =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  | ["list" | "set" | "map", WireType]
  | ["object", Record<string, WireType>]
  | ["tuple", WireType[]];

/**
 * A value in a form where equal means the same to a provider. Each leaf is its own rendering: `"text"`, `1.5`,
 * `true`, `null`, `(unknown)`. Sets are sorted, and numbers are exact whichever way they were encoded.
 */
export type Tree = string | readonly Tree[] | { readonly [key: string]: Tree };

/** One place where two trees differ. */
export interface Difference {
  readonly path: string;
  readonly expected: string;
  readonly actual: string;
}

/** Wide enough for the exact decimal form of any float. */
const Exact = Decimal.clone({ precision: 1100 });

/** Marks the text of a JSON number while it passes through `JSON.parse`, which would round it. */
const NUMBER_MARK = "\u0000number:";

const isList = (tree: Tree | undefined): tree is readonly Tree[] => Array.isArray(tree);

/** A tree on one line. */
export function render(tree: Tree | undefined): string {
  if (tree === undefined) return "(absent)";
  if (typeof tree === "string") return tree;
  if (isList(tree)) return `[${tree.map(render).join(", ")}]`;
  const keys = Object.keys(tree).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${render(tree[key])}`).join(", ")}}`;
}

function leaf(value: unknown, type: WireType | undefined): string {
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    return new Exact(`${value < 0 ? "-" : ""}0b${Math.abs(value).toString(2)}`).toFixed();
  }
  if (typeof value !== "string") return String(value);
  if (value.startsWith(NUMBER_MARK)) return new Exact(value.slice(NUMBER_MARK.length)).toFixed();
  return type === "number" && /^-?[\d.]+(e[-+]?\d+)?$/i.test(value)
    ? new Exact(value).toFixed()
    : JSON.stringify(value);
}

function dynamic(value: object): Tree {
  const { type, value: inner } = Array.isArray(value)
    ? { type: JSON.parse(Buffer.from(value[0]).toString()), value: value[1] }
    : (value as { type: WireType; value: unknown });
  return { type: render(toTree(type)), value: toTree(inner, type) };
}

/** Decoded msgpack or JSON as a tree. Stored state may predate the type, so a type that does not fit is ignored. */
export function toTree(value: unknown, type?: WireType): Tree {
  if (value instanceof ExtData) return "(unknown)";
  if (typeof value !== "object" || value === null) return leaf(value, type);
  if (type === "dynamic") return dynamic(value);
  const memberType = (key: string | number): WireType | undefined => {
    if (type === undefined || typeof type === "string") return undefined;
    if (type[0] === "object") return Object.hasOwn(type[1], key) ? type[1][key] : undefined;
    return type[0] === "tuple" ? type[1][Number(key)] : type[1];
  };
  if (!Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, toTree(item, memberType(key))]),
    );
  }
  const items = value.map((item, index) => toTree(item, memberType(index)));
  return type?.[0] === "set" ? sorted(items) : items;
}

/** The members of a set, in the one order that trees give them. */
export function sorted(items: readonly Tree[]): Tree[] {
  const keyed = items.map((item) => ({ item, key: render(item) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
}

/** Parses JSON for `toTree`, keeping every digit of its numbers. */
export function parseExactly(text: string): unknown {
  const tokens = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(
    text.replace(tokens, (token) => (token[0] === '"' ? token : JSON.stringify(NUMBER_MARK + token))),
  );
}

/** Decodes msgpack with a library that tfmux itself does not use. */
export function msgpackTree(bytes: Uint8Array, type?: WireType): Tree {
  return toTree(decode(bytes, { useBigInt64: true }), type);
}

/** Every deepest place where the trees differ. */
export function differences(expected: Tree | undefined, actual: Tree | undefined, path = ""): Difference[] {
  if (isList(expected) && isList(actual) && expected.length === actual.length) {
    return expected.flatMap((item, index) => differences(item, actual[index], `${path}[${index}]`));
  }
  if (typeof expected === "object" && typeof actual === "object" && !isList(expected) && !isList(actual)) {
    const [left, right] = [new Map(Object.entries(expected)), new Map(Object.entries(actual))];
    return [...new Set([...left.keys(), ...right.keys()])].flatMap((key) => {
      const step = /^\w+$/.test(key) ? `${path && "."}${key}` : `[${JSON.stringify(key)}]`;
      return differences(left.get(key), right.get(key), path + step);
    });
  }
  const difference = { path, expected: render(expected), actual: render(actual) };
  return difference.expected === difference.actual ? [] : [difference];
}
