import {
  CST,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { TfmuxError } from "../base/index.js";
import { numberText, parseNumber } from "../cty/index.js";
import type { Locate, ManifestPath } from "../muxer/index.js";

/** The most characters in a manifest, both as written and with its YAML aliases written out. */
export const MAX_SIZE = 4 * 1024 * 1024;
const MAX_NODES = 200_000;
/** Values and the punctuation between them. */
const MAX_TOKENS = 2.5 * MAX_NODES;
const MAX_NESTING = 64;
const QUOTE_STAR = "A pattern that starts with * needs quotes.";

/** A YAML document as plain data, and where each part of it was written. */
export interface Document {
  readonly data: unknown;
  readonly locate: Locate;
}

/**
 * A scalar's value. It is a number only if that keeps its spelling: `1.10` and `007` stay text, which is
 * still converted wherever a schema wants a number.
 */
function scalarOf({ value, source = "" }: Scalar): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  const number = parseNumber(source);
  return number !== undefined && numberText(number) === source ? number : source;
}

/**
 * Refuses a huge or deeply nested document before parsing, since the parser builds its whole tree in memory
 * first.
 */
function refuseIfHuge(text: string, file: string): void {
  let [offset, open, indicators, onLine] = [0, 0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token) ?? "";
    if (/^flow-(seq|map)-/.test(type)) open += type.endsWith("start") ? 1 : -1;
    onLine =
      type === "newline"
        ? 0
        : onLine + Number(open <= 0 && /^(seq-item|explicit-key|map-value)-ind/.test(type));
    if (
      /-ind$|-start$|^comma$|^scalar$|^anchor$|^tag$|^alias$|^comment$|^newline$/.test(type) ||
      /quoted/.test(type)
    )
      indicators++;
    const line = (): number => text.slice(0, offset).split("\n").length;
    if (Math.max(open, onLine) > 2 * MAX_NESTING)
      throw new TfmuxError("manifest", `${file}:${line()}:1: This is nested more than ${MAX_NESTING} deep.`);
    if (indicators > MAX_TOKENS)
      throw new TfmuxError(
        "manifest",
        `${file}:${line()}:1: The manifest has over ${MAX_NODES} values. Use patterns in place of names.`,
      );
    if (!/^(scalar|doc-mode|flow-error-end)$/.test(type)) offset += token.length;
  }
}

/** Parses YAML or JSON, following anchors and merge keys within limits. `file` is for messages. */
export function readDocument(text: string, file: string): Document {
  const lineCounter = new LineCounter();
  const position = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  function fail(offset: number, message: string): never {
    throw new TfmuxError("manifest", `${position(offset)}: ${message}`);
  }

  refuseIfHuge(text, file);
  // The library's own search for repeated keys is quadratic.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false, merge: false });
  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (fault?.code === "MULTIPLE_DOCS")
    fail(fault.pos[0], "A manifest is one YAML document. Remove this one.");
  if (fault) {
    const [offset] = fault.pos;
    const line = text.slice(offset - lineCounter.linePos(offset).col + 1, offset + 1);
    fail(
      offset,
      `This is not valid YAML: ${fault.message.replace(/\.?$/, ".")}${line.trimStart().startsWith("*") ? ` ${QUOTE_STAR}` : ""}`,
    );
  }

  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<ParsedNode, ParsedNode | undefined>();
  visit(document, {
    Node(_, visited, ancestors) {
      const node = visited as ParsedNode;
      if (ancestors.length > 2 * MAX_NESTING)
        fail(node.range[0], `This is nested more than ${MAX_NESTING} deep.`);
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });

  const offsets = new Map<string, number>();
  let [nodes, size] = [0, 0];

  function resolve(node: ParsedNode, depth: number): Exclude<ParsedNode, { resolve: unknown }> {
    const [offset] = node.range;
    const target = isAlias(node) ? targets.get(node) : node;
    if (!target || isAlias(target)) {
      return fail(offset, `No anchor of this name comes before it. ${QUOTE_STAR}`);
    }
    size += isScalar(target) ? target.source.length : 0;
    if (depth > MAX_NESTING)
      fail(offset, `This is nested more than ${MAX_NESTING} deep, or an anchor contains itself.`);
    if (++nodes > MAX_NODES || size > MAX_SIZE) {
      fail(
        offset,
        `With its YAML aliases written out, the manifest has over ${MAX_NODES} values or ${MAX_SIZE} characters.`,
      );
    }
    return target;
  }

  /**
   * A map's entries, as the nodes of each key and value. The map's own keys win over those that `<<` merges
   * in.
   */
  function entriesOf(map: YAMLMap.Parsed, depth: number): Map<string, [ParsedNode, ParsedNode | null]> {
    const entries = new Map<string, [ParsedNode, ParsedNode | null]>();
    const merged: ParsedNode[] = [];
    for (const { key, value } of map.items) {
      const name = resolve(key ?? map, depth);
      if (!isScalar(name)) return fail(name.range[0], "A key must be text.");
      if (name.source === "<<" && name.type === "PLAIN" && value) {
        const source = resolve(value, depth);
        merged.push(...(isMap(source) || isScalar(source) ? [source] : source.items));
      } else if (entries.has(name.source)) {
        fail(key.range[0], `The key ${JSON.stringify(name.source)} is repeated. Keep one.`);
      } else entries.set(name.source, [key, value]);
    }
    for (const node of merged) {
      const source = resolve(node, depth + 1);
      if (!isMap(source)) return fail(node.range[0], "Only a map can be merged with <<.");
      for (const [name, entry] of entriesOf(source, depth + 1))
        if (!entries.has(name)) entries.set(name, entry);
    }
    return entries;
  }

  function read(written: ParsedNode | null, at: ManifestPath, marker: ParsedNode | null): unknown {
    if (marker && at.length > 0) offsets.set(at.join("\0"), marker.range[0]);
    if (written === null) return null;
    const node = resolve(written, at.length);
    if (isScalar(node)) return scalarOf(node);
    if (!isMap(node)) return node.items.map((item, index) => read(item, [...at, index], item));
    const entries = [...entriesOf(node, at.length)];
    return Object.fromEntries(entries.map(([name, [key, value]]) => [name, read(value, [...at, name], key)]));
  }

  return {
    data: read(document.contents, [], null),
    locate(at) {
      // A single block may be written without the list around it, so a missing index is skipped.
      let found: ManifestPath = [];
      for (const step of at) {
        if (offsets.has([...found, step].join("\0"))) found = [...found, step];
        else if (typeof step === "string") break;
      }
      return position(offsets.get(found.join("\0")) ?? document.contents?.range[0] ?? 0);
    },
  };
}
