/** Edits the list `plugins.providers` of a Pulumi project file by ranges, so that every other byte stays. */
import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, isSeq, type Pair, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { TfmuxError } from "../base/index.js";
import { colonOf, endOf, lineEnd, lineStart, splice, startOf } from "../manifest/ranges.js";

/** An item of `plugins.providers`. */
export interface PluginEntry {
  readonly name: string;
  readonly path: string;
  readonly version?: string;
}

type Collection = YAMLMap | YAMLSeq;

const indentAt = (text: string, at: number): string => " ".repeat(at - lineStart(text, at));

const pairOf = (map: unknown, name: string): Pair | undefined =>
  isMap(map) ? map.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;

function parse(text: string) {
  const document = parseDocument(text, { merge: true, uniqueKeys: false });
  const plugins = pairOf(document.contents, "plugins");
  return {
    document,
    root: document.contents as YAMLMap,
    plugins,
    providers: pairOf(plugins?.value, "providers"),
  };
}

function flowText(entry: PluginEntry, json: boolean): string {
  const members = Object.entries(entry).map(([key, value]) =>
    json
      ? `"${key}": ${JSON.stringify(value)}`
      : `${key}: ${parseDocument(value).toJS() === value ? value : JSON.stringify(value)}`,
  );
  return `{ ${members.join(", ")} }`;
}

/**
 * Adds an item to a collection: as the text `flow` to a flow collection, and as `lines` to a block. With
 * `first`, it goes at the top of a block map.
 */
function insert(
  text: string,
  into: Collection,
  flow: string,
  lines: readonly string[],
  first: boolean,
): string {
  const [start, last] = [startOf(into), into.items.at(-1)];
  if (into.flow)
    return last
      ? splice(text, endOf(text, last), endOf(text, last), `, ${flow}`)
      : splice(text, start + 1, start + 1, flow);
  const indent = indentAt(text, start);
  if (first && isMap(into))
    return splice(text, start, start, lines.map((line) => `${line}\n${indent}`).join(""));
  const end = lineEnd(text, endOf(text, last));
  return splice(text, end, end, lines.map((line) => `\n${indent}${line}`).join(""));
}

function add(text: string, entry: PluginEntry, first: boolean): string {
  const { root, plugins, providers } = parse(text);
  const json = /^\s*\{\s*"/.test(text);
  const [item, quote] = [flowText(entry, json), json ? '"' : ""];
  if (isSeq(providers?.value)) return insert(text, providers.value, item, [`- ${item}`], first);

  // Build whatever is missing of `plugins: { providers: [ITEM] }`, from the inside out.
  let [flow, lines] = [`[${item}]`, [`- ${item}`]];
  const levels = [
    ["providers", providers, plugins?.value],
    ["plugins", plugins, root],
  ] as const;
  for (const [name, pair, parent] of levels) {
    const nested = lines.map((line) => `  ${line}`);
    if (pair && isMap(parent)) {
      const [colon, end] = [colonOf(text, pair), endOf(text, pair)];
      if (parent.flow || end > colon) return splice(text, colon, end, ` ${flow}`);
      const indent = indentAt(text, startOf(pair));
      return splice(
        text,
        lineEnd(text, end),
        lineEnd(text, end),
        nested.map((line) => `\n${indent}${line}`).join(""),
      );
    }
    [flow, lines] = [`${quote}${name}${quote}: ${flow}`, [`${name}:`, ...nested]];
    if (isMap(parent)) return insert(text, parent, flow, lines, first);
    flow = `{ ${flow} }`;
  }
  return text;
}

function cut(text: string, from: Collection, item: unknown): string {
  const items: readonly unknown[] = from.items;
  const [previous, next] = [items[items.indexOf(item) - 1], items[items.indexOf(item) + 1]];
  const [start, end] = [startOf(item), endOf(text, item)];
  if (from.flow)
    return previous
      ? splice(text, endOf(text, previous), end)
      : splice(text, start, next ? startOf(next) : end);
  const begin = lineStart(text, isSeq(from) ? text.lastIndexOf("-", start) : start);
  const after = text.indexOf("\n", end) + 1;
  // If the item is on a last line that has no line break, the break before it is removed instead.
  return after > 0 ? splice(text, begin, after) : text.slice(0, begin).replace(/\r?\n$/, "");
}

/**
 * Removes one item of `plugins.providers`. A list or map that this leaves empty is removed too, unless it
 * contains a comment.
 */
function remove(text: string, index: number): string {
  const { root, plugins, providers } = parse(text);
  const [map, list] = [plugins?.value, providers?.value];
  if (!isMap(map) || !isSeq(list)) return text;
  const isBare = (pair: unknown): boolean => !text.slice(startOf(pair), endOf(text, pair)).includes("#");
  if (list.items.length > 1 || !isBare(providers)) return cut(text, list, list.items[index]);
  return map.items.length > 1 || !isBare(plugins) ? cut(text, map, providers) : cut(text, root, plugins);
}

/**
 * The file's data, split into the list `plugins.providers` and all the rest. Undefined if the file is not a
 * valid YAML map.
 */
function dataOf(text: string): { rest: object; list: unknown } | undefined {
  const { document, root } = parse(text);
  if (document.errors.length > 0 || !isMap(root)) return undefined;
  const { plugins, ...others } = document.toJS();
  const { providers, ...kinds } = plugins ?? {};
  return { rest: { ...others, plugins: kinds }, list: providers ?? [] };
}

/**
 * The text with `entries` in place of the list's entries for the package `name`. An entry for that package
 * with a path outside `folder` is the user's own, and is refused. The result is parsed again, to check that
 * nothing else changed.
 */
export function withPluginEntries(
  text: string,
  file: string,
  { name, folder }: { readonly name: string; readonly folder: string },
  entries: readonly PluginEntry[],
): string {
  const data = dataOf(text);
  if (!Array.isArray(data?.list)) {
    const cause =
      parse(text).document.errors[0]?.message.replace(/:?\n.*/s, "") ??
      (data ? "`plugins.providers` is not a list" : "it is empty, or is not a map");
    throw new TfmuxError("usage", `${file} cannot be read: ${cause}. Correct it first.`);
  }
  const list: Partial<PluginEntry>[] = data.list;
  const own = list.filter((entry) => entry?.name === name);
  if (own.some(({ path }) => !String(path).replace(/^\.\//, "").startsWith(`${folder}/`)))
    throw new TfmuxError(
      "usage",
      `${file} already names a plugin of its own for ${name}. Remove that entry of \`plugins.providers\` first.`,
    );
  if (isDeepStrictEqual(own, entries)) return text;

  const wanted = { rest: data.rest, list: [...list.filter((entry) => !own.includes(entry)), ...entries] };
  // Adding a line break after a block scalar can change its value. The second attempt puts the new key at the
  // top of its map.
  for (const first of [false, true]) {
    const added = entries.reduce((result, entry) => add(result, entry, first), text);
    const edited = own.reduceRight((result, entry) => remove(result, list.indexOf(entry)), added);
    if (isDeepStrictEqual(dataOf(edited), wanted)) return edited;
  }
  throw new TfmuxError(
    "usage",
    `Cannot edit ${file}, since its \`plugins\` is shared through a YAML anchor. Write that part out, and run the command again.`,
  );
}
