/** Turns edits into the new text of files, and into the lines that each edit changes. */
import {
  applySplices,
  type HclFile,
  holderOf,
  indentAt,
  keepLayout,
  parseHcl,
  type Range,
  type Splice,
  textAt,
} from "../../../../hcl/index.js";
import type { Proposal, Writer } from "../proposal.js";
import type { Declaration, SourceFile } from "./declarations.js";

export interface Writable {
  readonly declaration: Declaration;
  readonly proposal: Pick<Proposal, "write">;
}

/** The lines that splices take out and put in, each after `-` or `+`. */
function diffOf(text: string, splices: readonly Splice[]): string[] {
  const hunks: (Range & { splices: Splice[] })[] = [];
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    const start = text.lastIndexOf("\n", splice.start - 1) + 1;
    const end = text.indexOf("\n", splice.end) >>> 0;
    const joined = (hunks.at(-1)?.end ?? -1) >= start ? hunks.pop() : undefined;
    hunks.push({ start: joined?.start ?? start, end, splices: [...(joined?.splices ?? []), splice] });
  }
  return hunks.flatMap((hunk) => {
    const old = text.slice(hunk.start, hunk.end);
    const [before = [], after = []] = [old, applySplices(old, shifted(hunk.splices, -hunk.start))].map(
      (part) => part.split("\n").map((line) => line.trimEnd()),
    );
    while (before.length > 0 && before[0] === after[0]) for (const lines of [before, after]) lines.shift();
    while (before.length > 0 && before.at(-1) === after.at(-1))
      for (const lines of [before, after]) lines.pop();
    return [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)].filter(
      (line) => line.length > 1,
    );
  });
}

const shifted = (splices: readonly Splice[], by: number): Splice[] =>
  splices.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));

/** The text that one declaration's edits work on, which parses alone: its block, or in JSON its body. */
const pieceOf = ({ file, block }: Declaration): Range => (file.isJson ? block.body : block);

/** Applies one edit to a piece. Nothing if it cannot be written, or if the piece would no longer parse. */
export function rewritten(
  file: HclFile,
  piece: string,
  write: Writer,
): { text: string; diff: string[] } | undefined {
  const parsed = parseHcl(piece, file.path);
  const body = file.isJson ? parsed.body : parsed.body.blocks()[0]?.body;
  const splices = body && !parsed.hasError ? write(parsed, holderOf(parsed, body)) : undefined;
  parsed.node.tree.delete();
  if (!splices) return undefined;
  const text = applySplices(piece, splices);
  const { hasError, node } = parseHcl(text, file.path);
  node.tree.delete();
  return hasError ? undefined : { text, diff: diffOf(piece, splices) };
}

export const pieceText = (declaration: Declaration): string =>
  indentAt(declaration.file, pieceOf(declaration).start) + textAt(declaration.file, pieceOf(declaration));

function editFile<T extends Writable>(file: HclFile, edits: readonly T[], diffs: Map<T, string[]>): string {
  const direct = new Map<string, Splice>();
  const writers = new Map<number, [T, Writer][]>();
  const pieces = new Map<number, Range>(
    (file.isJson ? [] : file.body.blocks()).map((block) => [block.start, block]),
  );
  for (const edit of edits) {
    const { write } = edit.proposal;
    if (typeof write === "function") {
      const piece = pieceOf(edit.declaration);
      pieces.set(piece.start, piece);
      writers.set(piece.start, [...(writers.get(piece.start) ?? []), [edit, write]]);
      continue;
    }
    // Declarations in JSON share the key of their type, and each renames it.
    for (const splice of write.splices ?? []) direct.set(JSON.stringify(splice), splice);
    diffs.set(edit, diffOf(file.text, write.splices ?? []));
  }
  const waiting = [...direct.values()].sort((a, b) => b.start - a.start);
  const take = (before: number): Splice[] =>
    waiting.splice(waiting.findLastIndex(({ start }) => start >= before) + 1);
  let [result, done] = ["", 0];
  const newline = /\r?\n/.exec(file.text)?.[0] ?? "\n";
  // A piece of one line cannot show how the file ends its lines.
  const ending = (before: string, after: string): string =>
    before.includes("\n") ? after : after.replace(/\r?\n/g, newline);
  const gap = (end: number): string => {
    const text = file.text.slice(done, end);
    return ending(text, applySplices(text, shifted(take(end), -done)));
  };
  for (const piece of [...pieces.values()].sort((a, b) => a.start - b.start)) {
    result += gap(piece.start);
    const [before, indent] = [textAt(file, piece), indentAt(file, piece.start)];
    let text = indent + applySplices(before, shifted(take(piece.end), -piece.start));
    done = piece.end;
    for (const [edit, write] of writers.get(piece.start) ?? []) {
      const next = rewritten(file, text, write);
      if (!next) throw new Error(`An edit of ${edit.declaration.address} in ${file.path} no longer applies.`);
      text = next.text;
      diffs.set(edit, next.diff);
    }
    text = ending(before, text.slice(indent.length));
    result += file.isJson ? text : keepLayout(before, text);
  }
  return result + gap(Number.POSITIVE_INFINITY);
}

export const fileOf = ({ declaration, proposal: { write } }: Writable): SourceFile =>
  typeof write === "function" ? declaration.file : write.file;

/** The new text of each file, by its path, and the diff of each edit. */
export function applyEdits<T extends Writable>(
  edits: readonly T[],
): { files: Map<string, string>; diffs: Map<T, string[]> } {
  const byFile = new Map<HclFile, T[]>();
  for (const edit of edits) byFile.get(fileOf(edit))?.push(edit) ?? byFile.set(fileOf(edit), [edit]);
  const diffs = new Map<T, string[]>();
  return { files: new Map([...byFile].map(([file, all]) => [file.path, editFile(file, all, diffs)])), diffs };
}

/** The diff of an edit that is not applied, as if it were the only one. */
export function diffAlone({ declaration, proposal: { write } }: Writable): string[] {
  if (typeof write !== "function") return diffOf(write.file.text, write.splices ?? []);
  return rewritten(declaration.file, pieceText(declaration), write)?.diff ?? [];
}
