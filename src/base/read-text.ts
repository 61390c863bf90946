/** The one reader for users' files, so that states, locks, manifests and configuration all take the same encodings. */
import { readFileSync } from "node:fs";
import { type ErrorCode, messageOf, TfmuxError } from "./error.js";

const ENCODING_BY_MARK: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

/**
 * The text of a file in UTF-8, or in UTF-16 with a byte order mark, as PowerShell's `>` saves it. The mark is dropped.
 * Any other encoding is refused, with `name` in the message.
 */
export function decodeText(bytes: Uint8Array, name: string, code: ErrorCode = "config"): string {
  const encoding = ENCODING_BY_MARK[Buffer.from(bytes.subarray(0, 2)).toString("hex")] ?? "utf-8";
  const refusal = (likely: string): TfmuxError =>
    new TfmuxError(code, `Cannot read ${name}: it is not UTF-8 text. It may be ${likely}. Save it as UTF-8.`);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refusal(encoding === "utf-8" ? "Windows-1252 or Latin-1" : "UTF-16 that was cut short");
  }
  if (text.includes("\0")) throw refusal("binary, UTF-32, or UTF-16 without a byte order mark");
  return text;
}

/** Reads a file with `decodeText`. A failure names the file. */
export function readText(file: string, code: ErrorCode = "config"): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (cause) {
    throw new TfmuxError(code, `Cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
  return decodeText(bytes, file, code);
}
