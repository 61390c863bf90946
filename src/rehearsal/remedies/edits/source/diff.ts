/** The lines that an edit changes, for the report. */
import { applySplices, type Range, type Splice } from "../../../../hcl/index.js";

/** A line without the spaces that align its `=`. The block is aligned anew after its last edit, so they would be wrong. */
const unaligned = (line: string): string => line.trimEnd().replace(/^(\s*[\w-]+) +=/, "$1 =");

/** The lines that splices take out and put in, each after `-` or `+`. */
export function diffOf(text: string, splices: readonly Splice[]): string[] {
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
      (part) => part.split("\n").map(unaligned),
    );
    while (before.length > 0 && before[0] === after[0]) for (const lines of [before, after]) lines.shift();
    while (before.length > 0 && before.at(-1) === after.at(-1))
      for (const lines of [before, after]) lines.pop();
    return [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)].filter(
      (line) => line.length > 1,
    );
  });
}

export const shifted = (splices: readonly Splice[], by: number): Splice[] =>
  splices.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));
