import type { Range } from "./syntax.js";

/** New text for a range of a file. An empty range inserts. */
export interface Splice extends Range {
  readonly text: string;
}

/** Applies splices that do not overlap, and keeps every other byte. New lines end as the file's own do. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  let [result, done] = ["", 0];
  for (const { start, end, text: added } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done) throw new Error(`Two changes to one file overlap at offset ${start}.`);
    result += text.slice(done, start) + added.replace(/\r?\n/g, newline);
    done = end;
  }
  return result + text.slice(done);
}
