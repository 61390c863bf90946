import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, type Pair, type ParsedNode, parseDocument, stringify, type YAMLMap } from "yaml";
import { TfmuxError } from "../base/index.js";
import { BigNumber } from "../cty/index.js";
import type { RuleKind } from "../muxer/index.js";
import { readDocument } from "./document.js";
import { endOf, lineEnd, lineStart, splice } from "./ranges.js";

/** The keys of one provider, rule or alias. */
export type Entry = Readonly<Record<string, unknown>>;

/** Entries by name or pattern. */
export type Section = Readonly<Record<string, Entry>>;

/** A valid manifest as it is written, with no default filled in. */
export type ManifestData = Entry & {
  readonly providers: Section;
  readonly aliases?: Section | null | undefined;
} & { readonly [K in RuleKind]?: Section | null | undefined };

type Item = Pair<ParsedNode, ParsedNode | null>;

/** An edit: the start and end offsets of some text, and its replacement. */
type Splice = readonly [number, number, string];

/** The data of a manifest that `parseManifest` accepts. */
export function manifestData(text: string, file: string): ManifestData {
  return readDocument(text, file).data as ManifestData;
}

/**
 * Edits a manifest's text until its data equals `wanted`. Only values that differ are touched, so comments,
 * order and spacing are kept. The text is parsed again after each edit, since editing an anchored value also
 * changes its aliases, which a later edit then corrects.
 */
export function editManifest(original: string, file: string, wanted: ManifestData): string {
  const seen = new Set<string>();
  let text = original;
  try {
    while (!seen.has(text)) {
      seen.add(text);
      const data = manifestData(text, file);
      if (isDeepStrictEqual(data, wanted)) return text;
      const root = parseDocument(text, { merge: false, uniqueKeys: false }).contents as YAMLMap.Parsed;
      const [from, to, added] = nextSplice(text, root, data, wanted) ?? [0, 0, ""];
      text = splice(text, from, to, added);
    }
  } catch (error) {
    if (!(error instanceof TfmuxError)) throw error;
  }
  throw new TfmuxError(
    "manifest",
    `Cannot edit ${file}, since a part that has to go is shared through a YAML anchor. Write that part out, and run the command again.`,
  );
}

function isEntry(data: unknown): data is Entry {
  return typeof data === "object" && data !== null && Object.getPrototypeOf(data) === Object.prototype;
}

/**
 * The next edit that brings `data` closer to `wanted`. Keys are added before any are removed, so that no map
 * is ever empty.
 */
function nextSplice(text: string, map: YAMLMap.Parsed, data: Entry, wanted: Entry): Splice | undefined {
  const itemOf = (name: string): Item | undefined =>
    map.items.find(({ key }) => isScalar(key) && key.source === name);
  for (const [name, value] of Object.entries(wanted)) {
    const [item, present] = [itemOf(name), Object.hasOwn(data, name) ? data[name] : undefined];
    if (isDeepStrictEqual(present, value)) continue;
    if (!item) return insertion(text, map, name, value);
    const node = item.value;
    const isShared = isMap(node) && isEntry(present) && isEntry(value) && Object.keys(value).length > 0;
    return (isShared && nextSplice(text, node, present, value)) || replacement(text, map, item, value);
  }
  const surplus = Object.keys(data).filter((name) => !Object.hasOwn(wanted, name));
  const item = surplus.map(itemOf).find(Boolean);
  return item && removal(text, map, item);
}

const isJson = (text: string): boolean => text.trimStart().startsWith("{");

function inline(data: unknown, json: boolean): string {
  if (data instanceof BigNumber) return data.text;
  if (Array.isArray(data)) return `[${data.map((item) => inline(item, json)).join(", ")}]`;
  if (isEntry(data)) {
    const members = Object.entries(data).map(([key, item]) => `${inline(key, json)}: ${inline(item, json)}`);
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  const isPlain = !json && typeof data === "string" && /^[\w./-]+$/.test(data);
  return isPlain ? stringify(data).trimEnd() : JSON.stringify(data);
}

/** Formats a provider, rule or alias as one line of a manifest. */
function entryLine(name: string, entry: Entry): string {
  return `${inline(name, false)}: ${inline(entry, false)}`;
}

/** Formats the text that follows a key's colon. A top-level section in block style gets a line for each entry. */
function written(text: string, map: YAMLMap.Parsed, indent: string, value: unknown): string {
  const entries = isEntry(value) && !map.flow && indent === "" ? Object.entries(value) : [];
  if (entries.length === 0) return ` ${inline(value, isJson(text))}`;
  const step = /^( +)[^\s#]/m.exec(text)?.[1] ?? "  ";
  return entries.map(([name, entry]) => `\n${step}${entryLine(name, entry as Entry)}`).join("");
}

/** A key's indentation. Undefined if other text comes before it on its line. */
function indentOf(text: string, { key }: Item): string | undefined {
  const before = text.slice(lineStart(text, key.range[0]), key.range[0]);
  return before.trim() === "" ? before : undefined;
}

function insertion(text: string, map: YAMLMap.Parsed, name: string, value: unknown): Splice {
  const last = map.items.at(-1);
  const indent = last && indentOf(text, last);
  const item = `${inline(name, isJson(text))}:${written(text, map, indent ?? "", value)}`;
  if (!last) return [map.range[0], map.range[1], `{ ${item} }`];
  const end = endOf(text, last);
  if (map.flow) return [end, end, `,${indent === undefined ? " " : `\n${indent}`}${item}`];
  return [lineEnd(text, end), lineEnd(text, end), `\n${indent}${item}`];
}

function replacement(text: string, map: YAMLMap.Parsed, item: Item, value: unknown): Splice {
  const node = item.value;
  if (isScalar(node) && node.value !== null && typeof value === "string") {
    const isQuoted = node.type === "QUOTE_DOUBLE";
    return [node.range[0], endOf(text, item), inline(value, isQuoted || isJson(text))];
  }
  const rest = written(text, map, indentOf(text, item) ?? "", value);
  const end = endOf(text, item);
  // A comment after an empty section's colon stays on that line.
  const comment = rest.startsWith("\n") ? text.slice(end, lineEnd(text, end)) : "";
  return [item.key.range[1], end + comment.length, `:${comment}${rest}`];
}

/** The edit that removes an item. In block style that is its whole lines, but not a comment above them. */
function removal(text: string, map: YAMLMap.Parsed, item: Item): Splice {
  const [start, end] = [item.key.range[0], endOf(text, item)];
  if (!map.flow) {
    const next = text.indexOf("\n", end);
    return [lineStart(text, start), next < 0 ? text.length : next + 1, ""];
  }
  const index = map.items.indexOf(item);
  const [previous, following] = [map.items[index - 1], map.items[index + 1]];
  return previous ? [endOf(text, previous), end, ""] : [start, following?.key.range[0] ?? end, ""];
}
