import { redact } from "../secrets/index.js";
import type { Diagnostic } from "./provider.js";

/** A diagnostic with no secret in its text. */
export function scrubbed(diagnostic: Diagnostic): Diagnostic {
  const { summary, detail } = diagnostic;
  return { ...diagnostic, summary: redact(summary), ...(detail && { detail: redact(detail) }) };
}

/** Private bytes as text. SDKs keep them as JSON whose strings may be base64 of more JSON, so those count too. */
export function privateTexts(bytes: Uint8Array, depth = 2): string[] {
  if (bytes.length < 8) return [];
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  const texts = [text];
  for (const [, leaf = ""] of depth > 0 ? text.matchAll(/(?:^|[:[]\s?)"([^"]{8,})"/g) : []) {
    texts.push(leaf);
    if (/^[\w+/]+=*$/.test(leaf)) texts.push(...privateTexts(Buffer.from(leaf, "base64"), depth - 1));
  }
  return texts;
}
