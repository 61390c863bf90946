/** The indentation and alignment that `fmt` asks for, so that an edit leaves a formatted block formatted. */
import { applySplices, type Splice } from "./splice.js";
import { type HclFile, parseHcl } from "./syntax.js";

/** One line, where a string or a comment that spans lines counts as part of the line on which it starts. */
interface Line {
  readonly start: number;
  /** The line with its strings replaced by `s` and its comments by `#`. */
  readonly code: string;
}

const OPAQUE = ["string_lit", "quoted_template", "heredoc_template", "comment"];

function linesOf({ text, node }: HclFile): Line[] {
  let [masked, start] = ["", 0];
  for (const { type, startIndex, endIndex } of node.descendantsOfType(OPAQUE)) {
    if (startIndex < masked.length) continue;
    const { length } = text.slice(startIndex, endIndex).trimEnd();
    masked += text.slice(masked.length, startIndex) + (type === "comment" ? "#" : "s").repeat(length);
  }
  return (masked + text.slice(masked.length)).split("\n").map((whole) => {
    const skipped = whole.startsWith("\ufeff") ? 1 : 0;
    const line = { start: start + skipped, code: whole.slice(skipped).trimEnd() };
    start += whole.length + 1;
    return line;
  });
}

const opened = (code: string): number =>
  (code.match(/[[({]/g)?.length ?? 0) - (code.match(/[\])}]/g)?.length ?? 0);

/** Indents each line by two spaces for each earlier line that still has a bracket open. */
function indentation(lines: readonly Line[]): Splice[] {
  const open: number[] = [];
  return lines.flatMap(({ start, code }) => {
    let net = opened(code);
    while (net < 0 && open.length > 0) {
      net += open.pop() ?? 0;
      if (net > 0) open.push(net);
      net = Math.min(net, 0);
    }
    const text = "  ".repeat(open.length);
    if (net > 0) open.push(net);
    return code === "" ? [] : { start, end: start + code.search(/\S/), text };
  });
}

/** Aligns a character, such as `=`, in each run of consecutive lines that have it. `find` gives its index in a line, or -1. */
function column(text: string, lines: readonly Line[], find: (code: string) => number): Splice[] {
  const splices: Splice[] = [];
  let run: { start: number; end: number; width: number }[] = [];
  for (const { start, code } of [...lines, { start: 0, code: "" }]) {
    const at = find(code);
    const before = code.slice(0, Math.max(at, 0)).trimEnd().length;
    if (before > 0) {
      run.push({
        start: start + before,
        end: start + at,
        width: [...text.slice(start, start + before)].length,
      });
      continue;
    }
    const widest = run.reduce((most, { width }) => Math.max(most, width), 0);
    for (const { width, ...range } of run) splices.push({ ...range, text: " ".repeat(widest - width + 1) });
    run = [];
  }
  return splices;
}

function equalsSign(code: string): number {
  const at = code.search(/(?<![=!<>])=(?![=>])/);
  return at > 0 && opened(code.slice(at)) === 0 ? at : -1;
}

/** Indentation, then `=`, then trailing comments. The order matters, since each step moves the text that the next one aligns. */
const STEPS: readonly ((text: string, lines: readonly Line[]) => Splice[])[] = [
  (_, lines) => indentation(lines),
  (text, lines) => column(text, lines, equalsSign),
  (text, lines) => column(text, lines, (code) => code.search(/#+$/)),
];

function laidOut(block: string): string {
  return STEPS.reduce((text, step) => {
    const file = parseHcl(text, "block.tf");
    const changes = step(text, linesOf(file));
    file.node.tree.delete();
    return applySplices(text, changes);
  }, block);
}

/** Formats the edited text of a top-level block as `fmt` would, but only if the block was formatted before the edit. */
export function keepLayout(before: string, after: string): string {
  return before !== after && laidOut(before) === before ? laidOut(after) : after;
}
