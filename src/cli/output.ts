/** Writes to the terminal. All text goes through here, so that no control character from a provider or a state reaches it. */
import { styleText } from "node:util";
import { asText } from "../base/index.js";
import { redact } from "../secrets/index.js";

type Style = Parameters<typeof styleText>[0];

/** Styled text, for `print`. */
export interface Painted {
  readonly style: Style;
  readonly text: string;
}

/** Marks text to be coloured where the output is a terminal and `NO_COLOR` is not set. */
export function paint(style: Style, text: string): Painted {
  return { style, text };
}

function write(stream: NodeJS.WriteStream, parts: readonly (string | Painted)[]): void {
  const texts = parts.map((part) =>
    typeof part === "string" ? asText(part) : styleText(part.style, asText(part.text), { stream }),
  );
  stream.write(`${texts.join("")}\n`);
}

/** Writes its parts as one line of standard output. Only `paint` can style it. */
export function print(...parts: readonly (string | Painted)[]): void {
  write(process.stdout, parts);
}

/** Writes data as indented JSON, in which control characters are escapes too. */
export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

/** Writes rows under a heading, in columns. */
export function printTable(head: readonly string[], rows: readonly (readonly (string | Painted)[])[]): void {
  const cells = [head.map((title) => paint("bold", title)), ...rows];
  const texts = cells.map((row) =>
    row.map((cell) => asText(typeof cell === "string" ? cell : cell.text).replace(/[\t\n]/g, " ")),
  );
  const widths = head.map((_, column) =>
    texts.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const lines = texts.map((row, index) => {
    const last = row.findLastIndex((text) => text !== "");
    const padded = row.slice(0, last + 1).map((text, column) => {
      const cell = cells[index]?.[column];
      const wide = column === last ? text : text.padEnd((widths[column] ?? 0) + 2);
      return typeof cell === "object" ? styleText(cell.style, wide, { stream: process.stdout }) : wide;
    });
    return `${padded.join("")}\n`;
  });
  process.stdout.write(lines.join(""));
}

/** Writes a warning to standard error. */
export function warn(text: string): void {
  write(process.stderr, [paint("yellow", "warning: "), redact(text)]);
}

/** Writes an error to standard error. */
export function printError(text: string): void {
  write(process.stderr, [paint("red", "error: "), redact(text)]);
}
