/** Reads a file's blocks, attributes and literals with their offsets, in HCL's native syntax or in JSON. Nothing is evaluated. */
import type { Node } from "web-tree-sitter";
import { lazy } from "../base/index.js";
import { JSON_SHIFT, parseJson, parseNative } from "./parser.js";

/** Offsets into a file's text; `end` is the first one after it. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** What an expression is, as far as that shows without evaluating it. Parentheses around a literal are left out. */
export type Expression = Range & { readonly node: Node } & (
    | { readonly kind: "string" | "number" | "bool"; readonly value: string }
    | { readonly kind: "tuple"; readonly items: readonly Expression[] }
    | { readonly kind: "object"; readonly members: readonly Attribute[] }
    | { readonly kind: "null" | "other" }
  );

/** `name = value`, or a member of an object. */
export interface Attribute extends Range {
  readonly name: string;
  /** Counted from 1. */
  readonly line: number;
  readonly value: Expression;
}

/** What a file or a block holds. Its range includes a block's braces. */
export interface Body extends Range {
  /** In JSON these include the nested blocks, which only a schema can tell from attributes. */
  attributes(): readonly Attribute[];
  /** The nested blocks of a type that has this many labels. With no type it gives all blocks, or in JSON none. */
  blocks(type?: string, labels?: number): readonly Block[];
}

export interface Block extends Range {
  readonly type: string;
  readonly labels: readonly string[];
  readonly line: number;
  readonly body: Body;
}

export interface HclFile {
  readonly path: string;
  /** With its byte order mark, if it has one. */
  readonly text: string;
  readonly isJson: boolean;
  /** Whether some of it could not be parsed. Such a file is never edited, and it is for the engine to say whether it is valid. */
  readonly hasError: boolean;
  readonly body: Body;
  /** The whole syntax tree. Its offsets are those of `text` only in the native syntax. */
  readonly node: Node;
}

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

function unquote(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(/\\(u[\da-f]{4}|U[\da-f]{8}|.)|([$%])\2\{/gi, (_, escaped?: string, sign?: string) => {
      if (escaped === undefined) return `${sign}{`;
      const code = Number.parseInt(escaped.slice(1), 16);
      return code <= 0x10ffff ? String.fromCodePoint(code) : (ESCAPES[escaped] ?? escaped);
    });
}

function jsonString(quoted: string): string {
  try {
    return JSON.parse(quoted);
  } catch {
    // The engine reports a bad escape, with its place.
    return quoted.slice(1, -1);
  }
}

const partsOf = (node: Node | null | undefined): Node[] =>
  (node?.namedChildren ?? []).filter(({ type }) => type !== "comment");

const WRAPPERS = new Set(["expression", "literal_value", "collection_value"]);

/** Parses a `.tf`, `.tfvars` or `.hcl` file, or its JSON form if the path ends in `.json`. See `loadHcl`. */
export function parseHcl(text: string, path: string): HclFile {
  const isJson = path.endsWith(".json");
  const [root, shift] = isJson ? [parseJson(text), JSON_SHIFT] : [parseNative(text), 0];
  const rangeOf = (node: Node): Range => ({ start: node.startIndex - shift, end: node.endIndex - shift });
  const textOf = (node: Node): string => text.slice(node.startIndex - shift, node.endIndex - shift);
  const lineOf = (node: Node): number => node.startPosition.row + 1;
  const nameOf = (node: Node): string => {
    const written = textOf(node);
    return written.startsWith('"') ? (isJson ? jsonString : unquote)(written) : written;
  };

  function expression(outer: Node): Expression {
    let [node, parts] = [outer, partsOf(outer)];
    while (WRAPPERS.has(node.type) && parts.length === 1)
      [node, parts] = [parts[0] as Node, partsOf(parts[0])];
    const place = { ...rangeOf(node), node };
    const within = (type: string): Node[] => parts.filter((part) => part.type === type);
    switch (node.type) {
      case "string_lit":
        return { ...place, kind: "string", value: nameOf(node) };
      case "numeric_lit":
        return { ...place, kind: "number", value: textOf(node) };
      case "bool_lit":
        return { ...place, kind: "bool", value: textOf(node) };
      case "null_lit":
        return { ...place, kind: "null" };
      case "tuple":
        return { ...place, kind: "tuple", items: within("expression").map(expression) };
      case "object":
        return { ...place, kind: "object", members: within("object_elem").flatMap(attribute) };
      default:
        return { ...rangeOf(outer), node: outer, kind: "other" };
    }
  }

  function attribute(node: Node): Attribute[] {
    const [key, value] = partsOf(node);
    if (!key || !value) return [];
    const read = lazy(() => expression(value));
    return [
      {
        ...rangeOf(node),
        name: nameOf(key),
        line: lineOf(node),
        get value() {
          return read();
        },
      },
    ];
  }

  function nativeBody(range: Range, parts: readonly Node[]): Body {
    const content = lazy(() => partsOf(parts.find(({ type }) => type === "body")));
    const all = (type: string): Node[] => content().filter((node) => node.type === type);
    const blocks = lazy(() => all("block").map(nativeBlock));
    return {
      ...range,
      attributes: lazy(() => all("attribute").flatMap(attribute)),
      blocks: (type) => blocks().filter((block) => type === undefined || block.type === type),
    };
  }

  function nativeBlock(node: Node): Block {
    const parts = partsOf(node);
    const brace = parts.findIndex(({ type }) => type === "block_start");
    const [type = "", ...labels] = parts.slice(0, brace).map(nameOf);
    const range = rangeOf(node);
    const body = nativeBody({ ...range, start: parts[brace]?.startIndex ?? range.start }, parts);
    return { ...range, type, labels, line: lineOf(node), body };
  }

  const whole = { start: 0, end: text.length };
  const [top] = isJson ? partsOf(partsOf(root)[0]).flatMap(attribute) : [];
  const body = top ? jsonBody(top.value) : nativeBody(whole, isJson ? [] : partsOf(root));
  return { path, text, isJson, hasError: root.hasError, body, node: root };
}

/** JSON may give an array of objects wherever blocks or labels are expected. */
const objectsIn = (value: Expression): readonly Expression[] =>
  value.kind === "tuple" ? value.items.flatMap(objectsIn) : value.kind === "object" ? [value] : [];

/** A member named `//` is a comment. */
const membersOf = (value: Expression): Attribute[] =>
  objectsIn(value).flatMap((object) =>
    object.kind === "object" ? object.members.filter(({ name }) => name !== "//") : [],
  );

function jsonBody(object: Expression): Body {
  const attributes = lazy(() => membersOf(object));
  function blocksIn(type: string, member: Attribute, labels: readonly string[], count: number): Block[] {
    if (labels.length < count)
      return membersOf(member.value).flatMap((next) => blocksIn(type, next, [...labels, next.name], count));
    const { start, end, line } = member;
    return objectsIn(member.value).map((one) => ({ start, end, type, labels, line, body: jsonBody(one) }));
  }
  return {
    start: object.start,
    end: object.end,
    attributes,
    blocks: (type, count = 0) =>
      attributes().flatMap((member) => (member.name === type ? blocksIn(type, member, [], count) : [])),
  };
}

/** The attribute of a body, or the member of an object, that has this name. */
export function attributeOf(within: Body | Expression | undefined, name: string): Attribute | undefined {
  const all = !within ? [] : "attributes" in within ? within.attributes() : membersOf(within);
  return all.findLast((one) => one.name === name);
}

/** A string, number or bool as text. Undefined for an expression that would have to be evaluated. */
export function literalOf(attribute: Attribute | undefined): string | undefined {
  return attribute && "value" in attribute.value ? attribute.value.value : undefined;
}
