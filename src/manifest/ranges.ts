/** Finds where the nodes of a YAML document lie in its text, so that an edit can leave every other byte alone. */
import { isMap, isPair, isSeq, type Pair } from "yaml";

type Ranged = { readonly range: readonly [number, number, number] };

/**
 * Replaces the text between two offsets. The new text gets the line ending of the line that it goes into, or of
 * the first line if that has none.
 */
export function splice(text: string, from: number, to: number, added = ""): string {
  const [newline] = /\r?\n/.exec(text.slice(to)) ?? /\r?\n/.exec(text) ?? ["\n"];
  return text.slice(0, from) + added.replaceAll("\n", newline) + text.slice(to);
}

/** The start of the line that contains `at`. The first line starts after any byte-order mark. */
export const lineStart = (text: string, at: number): number =>
  text.lastIndexOf("\n", at - 1) + 1 || Number(text.startsWith("\uFEFF"));

/** The offset of the next line break, or of the end of the text. */
export const lineEnd = (text: string, at: number): number => at + text.slice(at).search(/\r?\n|$/);

/** Where a node, or a pair's key, starts. */
export const startOf = (item: unknown): number => ((isPair(item) ? item.key : item) as Ranged).range[0];

/** The offset just after the colon of a pair, or after its key if it has no colon, as in `{ a }`. */
export const colonOf = (text: string, { key, value }: Pair): number =>
  value ? text.indexOf(":", (key as Ranged).range[1]) + 1 : (key as Ranged).range[1];

/**
 * Where the last value of a node or a pair ends. The parser's own range for a block includes the comments and
 * blank lines after it.
 */
export function endOf(text: string, item: unknown): number {
  if (isPair(item)) {
    const isEmpty = !item.value || startOf(item.value) === (item.value as Ranged).range[1];
    return isEmpty ? colonOf(text, item) : endOf(text, item.value);
  }
  if ((isMap(item) || isSeq(item)) && !item.flow) return endOf(text, item.items.at(-1));
  return text.slice(0, (item as Ranged).range[1]).trimEnd().length;
}
