/** Searches base64 that is wrapped over lines or holds gzip, in which a plain search would miss a secret. */
import { constants, gunzipSync } from "node:zlib";

/** How gzip's first three bytes read in base64. */
const GZIP = "H4sI";
const BREAK = /(?:\r?\n|(?:\\r)?\\n) */g;
/** At least so many digits of base64. Written as `{n,}`, it would overflow V8's backtracking stack on a long run. */
const digits = (least: number): string => `[\\w+/-]{${least}}[\\w+/-]*`;
/** Full lines and a last one, or one line. The bound on lines is for that stack too. */
const RUN = new RegExp(
  `(?<![\\w+/-])(?:(?:${digits(60)}${BREAK.source}){1,65536}${digits(0)}|${digits(24)})={0,2}`,
  "g",
);
const MOST_UNPACKED = 1 << 24;

/** The runs of base64 in a text that may be packed. */
export function packedRuns(text: string): Iterable<RegExpExecArray> {
  return [GZIP, "\n", "\\n"].some((sign) => text.includes(sign)) ? text.matchAll(RUN) : [];
}

/** Whether `holds` is true of what a run unpacks to, at any depth. A run that unpacks to more than can be searched counts as true. */
export function unpacksTo(run: string, holds: (text: string) => boolean): boolean {
  let budget = MOST_UNPACKED;
  const runs = [run];
  for (const wrapped of runs) {
    const whole = wrapped.replaceAll(BREAK, "");
    if (whole !== wrapped && holds(whole)) return true;
    if (!whole.includes(GZIP)) continue;
    const bytes = Buffer.from(whole.slice(whole.indexOf(GZIP)), "base64");
    let text: string;
    try {
      // A message may have cut it short, and what is left can still be read.
      text = gunzipSync(bytes, { maxOutputLength: budget, finishFlush: constants.Z_SYNC_FLUSH }).toString();
    } catch (error) {
      if (error instanceof RangeError) return true;
      continue;
    }
    if (holds(text)) return true;
    budget -= text.length;
    for (const [inner] of packedRuns(text)) runs.push(inner);
  }
  return false;
}
