/** Explains the YAML errors that come from pasting or saving a file, for which the parser's own message is no help. */
import { TfmuxError } from "../base/index.js";

const FAULTS = [
  [/^[^\r\n]*\r[^\n]*$/, "The lines end with a carriage return alone. Save the file with LF or CRLF."],
  [/^ *```/m, "This line opens a Markdown code block. Remove it, and the line that closes the block."],
  [
    /^[ -]*([\w"*.-]+:)?\u00a0/m,
    "This line has a no-break space, as text from a web page often does. Type an ordinary space instead.",
  ],
] as const;

/** Runs `read` on a file's text. If that fails and the text has one of these faults, the error names it first. */
export function explainingPaste<T>(text: string, file: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    const [pattern, message] = FAULTS.find(([one]) => one.test(text)) ?? [];
    if (!pattern || !(cause instanceof TfmuxError)) throw cause;
    const line = text.slice(0, text.search(pattern)).split("\n").length;
    throw new TfmuxError(cause.code, `${file}:${line}:1: ${message}\n${cause.message}`, { cause });
  }
}
