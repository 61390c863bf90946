import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { redact } from "../../secrets/index.js";

/** A longer line is left out whole: cutting it could leave part of a secret, which nothing would recognise. */
const LONGEST_LINE = 1 << 16;
const PANIC_LINES = 30;
const TAIL_LINES = 10;
const MOST_HELD = 1 << 23;
/** How the SDKs log a map's key in a diagnostic's path, in a JSON string. The map may be a secret one. */
const MAP_KEY = /ElementKeyString\(\\".*?\\"\)/g;
const OMITTED = "(a very long line was left out)";

/** Collects what a provider prints, in bounded memory. */
export interface Output {
  /** A sink for one stream's chunks. An empty chunk ends the stream. */
  sink(): (chunk: Uint8Array) => void;
  /** Holds back what is printed from now until the result is called: a call may print a secret before returning it. */
  hold(): () => void;
  /** The panic, or else the last lines that are not log records, without secrets. */
  lastWords(): string;
}

/** `forward` gets each line, without secrets. */
export function createOutput(forward?: (line: string) => void): Output {
  let panic: string[] | undefined;
  const tail: string[] = [];
  const held: { line: string; lastHold: number }[] = [];
  let heldSize = 0;
  const holds = new Set<number>();
  let lastHold = 0;

  function flush(): void {
    const [oldest = Number.POSITIVE_INFINITY] = holds;
    const waiting = held.findIndex((entry) => entry.lastHold >= oldest);
    for (const { line } of held.splice(0, waiting < 0 ? held.length : waiting)) {
      heldSize -= line.length + 32;
      forward?.(redact(line).replaceAll(MAP_KEY, "ElementKeyString(...)"));
    }
  }

  function accept(line: string): void {
    if (line.trim() === "") return;
    if (/^(panic|fatal error): /.test(line) && (!panic || panic.length === PANIC_LINES)) panic = [];
    if (panic && panic.length < PANIC_LINES) panic.push(line);
    if (!line.startsWith('{"@') && tail.push(line) > TAIL_LINES) tail.shift();
    if (!forward || heldSize > MOST_HELD) return;
    heldSize += line.length + 32;
    held.push({ line, lastHold });
    if (heldSize > MOST_HELD) held.push({ line: "(output was left out)", lastHold });
    if (holds.size === 0) flush();
  }

  return {
    sink() {
      const decoder = new StringDecoder();
      let partial: string | undefined = "";
      return (chunk) => {
        const pieces = (chunk.length > 0 ? decoder.write(chunk) : "\n").split("\n");
        for (const [index, piece] of pieces.entries()) {
          if (index > 0) {
            accept(partial ?? OMITTED);
            partial = "";
          }
          partial =
            partial !== undefined && partial.length + piece.length <= LONGEST_LINE
              ? partial + piece
              : undefined;
        }
      };
    },
    hold() {
      if (!forward) return () => {};
      const id = ++lastHold;
      holds.add(id);
      return () => {
        holds.delete(id);
        flush();
      };
    },
    lastWords: () =>
      stripVTControlCharacters(redact((panic ?? tail).join("\n")))
        .split("\n")
        .map((line) => (line.length > 500 ? `${line.slice(0, 500)}…` : line))
        .join("\n"),
  };
}
