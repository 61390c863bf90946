/** Turns edits into the new text of files, and into the lines that each edit changes. */
import { groupBy } from "../../../../base/group-by.js";
import {
  applySplices,
  type HclFile,
  type Holder,
  holderOf,
  indentAt,
  keepLayout,
  parseHcl,
  type Range,
  type Splice,
  textAt,
} from "../../../../hcl/index.js";
import type { Candidate, Writer } from "../candidate.js";
import type { Declaration, SourceFile } from "./declarations.js";
import { diffOf, shifted } from "./diff.js";

export interface TextEdit {
  readonly declaration: Declaration;
  readonly candidate: Pick<Candidate, "write">;
}

/** The part of a file that a declaration's writers work on, and that can be parsed alone: its block, or in JSON its body. */
const rangeOf = ({ file, block }: Declaration): Range => (file.isJson ? block.body : block);

/** Parses the text of one declaration of a file, and runs `look` on its body. Undefined if the text does not parse. */
export function withBody<T>(
  file: HclFile,
  text: string,
  look: (parsed: HclFile, body: Holder) => T,
): T | undefined {
  const parsed = parseHcl(text, file.path);
  const body = file.isJson ? parsed.body : parsed.body.blocks()[0]?.body;
  try {
    return body && !parsed.hasError ? look(parsed, holderOf(parsed, body)) : undefined;
  } finally {
    parsed.node.tree.delete();
  }
}

/** Applies one edit to the text of a declaration. Undefined if it cannot be written, or if the text would no longer parse. */
export function applyWriter(
  file: HclFile,
  before: string,
  write: Writer,
): { text: string; diff: string[] } | undefined {
  const splices = withBody(file, before, write);
  if (!splices) return undefined;
  const text = applySplices(before, splices);
  return withBody(file, text, () => ({ text, diff: diffOf(before, splices) }));
}

export const declarationText = (declaration: Declaration): string =>
  indentAt(declaration.file, rangeOf(declaration).start) + textAt(declaration.file, rangeOf(declaration));

/** Works through a file block by block: first the splices that lie in a block, then its writers in turn, and last its layout. */
function editFile<T extends TextEdit>(file: HclFile, edits: readonly T[], diffs: Map<T, string[]>): string {
  const direct = new Map<string, Splice>();
  const writers = new Map<number, [T, Writer][]>();
  const blocks = new Map<number, Range>(
    (file.isJson ? [] : file.body.blocks()).map((one) => [one.start, one]),
  );
  for (const edit of edits) {
    const { write } = edit.candidate;
    if (typeof write === "function") {
      const block = rangeOf(edit.declaration);
      blocks.set(block.start, block);
      writers.set(block.start, [...(writers.get(block.start) ?? []), [edit, write]]);
      continue;
    }
    // Declarations in JSON share the key of their type, so several edits may have the same splice. It is applied once.
    for (const splice of write.splices ?? []) direct.set(JSON.stringify(splice), splice);
    diffs.set(edit, diffOf(file.text, write.splices ?? []));
  }
  const waiting = [...direct.values()].sort((a, b) => b.start - a.start);
  const take = (before: number): Splice[] =>
    waiting.splice(waiting.findLastIndex(({ start }) => start >= before) + 1);
  let [result, done] = ["", 0];
  const newline = /\r?\n/.exec(file.text)?.[0] ?? "\n";
  // New lines end as those of the text around them. Where that is a single line, the whole file has to show how.
  const ending = (before: string, after: string): string =>
    before.includes("\n") ? after : after.replace(/\r?\n/g, newline);
  const gap = (end: number): string => {
    const text = file.text.slice(done, end);
    return ending(text, applySplices(text, shifted(take(end), -done)));
  };
  for (const block of [...blocks.values()].sort((a, b) => a.start - b.start)) {
    result += gap(block.start);
    const [before, indent] = [textAt(file, block), indentAt(file, block.start)];
    let text = indent + applySplices(before, shifted(take(block.end), -block.start));
    done = block.end;
    for (const [edit, write] of writers.get(block.start) ?? []) {
      const next = applyWriter(file, text, write);
      if (!next) throw new Error(`An edit of ${edit.declaration.address} in ${file.path} no longer applies.`);
      text = next.text;
      diffs.set(edit, next.diff);
    }
    text = ending(before, text.slice(indent.length));
    result += file.isJson ? text : keepLayout(before, text);
  }
  return result + gap(Number.POSITIVE_INFINITY);
}

export const fileOf = ({ declaration, candidate: { write } }: TextEdit): SourceFile =>
  typeof write === "function" ? declaration.file : write.file;

/** The new text of each file, by its path, and the diff of each edit. */
export function applyEdits<T extends TextEdit>(
  edits: readonly T[],
): { files: Map<string, string>; diffs: Map<T, string[]> } {
  // By path, since the edits of two providers may each have their own object for one file.
  const byPath = groupBy(edits, (edit) => [fileOf(edit).path]);
  const diffs = new Map<T, string[]>();
  return {
    files: new Map(byPath.map(([path, all]) => [path, editFile(fileOf(all[0] as T), all, diffs)])),
    diffs,
  };
}

/** The diff of an edit that is not applied, as if it were the only one. */
export function diffAlone({ declaration, candidate: { write } }: TextEdit): string[] {
  if (typeof write !== "function") return diffOf(write.file.text, write.splices ?? []);
  return applyWriter(declaration.file, declarationText(declaration), write)?.diff ?? [];
}
