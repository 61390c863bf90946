/** Lists the forms in which a secret may appear: quoted, escaped, encoded or reformatted. */
import { isUtf8 } from "node:buffer";

/** A longer secret is looked for only as it is. */
const LONGEST_ENCODED = 1 << 18;
/** Text of this length does not occur in other text by chance. */
export const DISTINCTIVE = 8;
const PEM_BODY = /(?<=-----BEGIN [A-Z\d ]{1,40}-----)[\w+/=\s]+/g;

const GO_ESCAPES: Record<string, string> = { "\\u0007": "\\a", "\\u000b": "\\v" };

const codeOf = (character: string): string => character.charCodeAt(0).toString(16);

/** Adds to JSON the escapes that Go's encoder makes and JavaScript's does not. */
function forGo(json: string): string {
  return json.replaceAll(/[<>&\u2028\u2029]/g, (c) => `\\u${codeOf(c).padStart(4, "0")}`);
}

/** Within longer base64, a secret starts at one of three offsets. For each, these are the characters that do not depend on the text around it. */
function base64Cores(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
}

/** The decoded text of a secret, if it is the base64 of UTF-8 text. */
function decoded(secret: string): string[] {
  const bytes = Buffer.from(secret, "base64");
  return bytes.toString("base64") === secret && isUtf8(bytes) ? [bytes.toString()] : [];
}

/** A JSON document as providers normalise it: without white space, and with its keys in order or as they were. */
function normalised(secret: string): string[] {
  if (!/^\s*[[{]/.test(secret)) return [];
  const sorted = (_: string, value: unknown): unknown =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  try {
    const document: unknown = JSON.parse(secret);
    return [JSON.stringify(document), JSON.stringify(document, sorted)].flatMap((text) => [
      text,
      forGo(text),
    ]);
  } catch {
    return [];
  }
}

/** The lines of a secret, each to be looked for alone. A PEM block is one part, since a private key shares lines with its public key. */
function partsOf(secret: string): string[] {
  return secret
    .replaceAll(PEM_BODY, (body) => `\n${body.replaceAll(/\s/g, "")}\n`)
    .split("\n")
    .map((line) => line.trim());
}

/** `byLine` is for text that is read a line at a time, in which every line of a secret has to count. */
export function formsOf(secret: string, byLine: boolean): Set<string> {
  if (secret.length > LONGEST_ENCODED) return new Set([secret]);
  const isDistinctive = (text: string): boolean => text.length >= DISTINCTIVE;
  const spellings = new Set([secret, ...normalised(secret).filter(isDistinctive)]);
  const lines = byLine ? secret.split("\n").map((line) => line.trim()) : [];
  const parts = [...decoded(secret), ...partsOf(secret), ...lines].filter(isDistinctive);
  return new Set([...[...spellings].flatMap(encodings), ...parts]);
}

function encodings(secret: string): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = escaped(secret);
  const goJson = forGo(json);
  const goQuoted = json.replaceAll(/\\u00([01].)/g, (all, code) => GO_ESCAPES[all] ?? `\\x${code}`);
  const bytes = Buffer.from(secret);
  const base64 = bytes.toString("base64");
  const base64s = [base64, base64.replace(/=+$/, ""), ...base64Cores(bytes)];
  const url = encodeURIComponent(bytes.toString());
  const query = url.replaceAll(/[!'()*]/g, (c) => `%${codeOf(c).toUpperCase()}`);
  // Go leaves some punctuation as it is in a path, and other punctuation in the user part of a URL.
  const partly = [/%(24|26|2B|3A|3D|40)/g, /%(24|26|2B|2C|3B|3D)/g].map((kept) =>
    query.replaceAll(kept, decodeURIComponent),
  );
  const hex = bytes.toString("hex");
  const markup = secret.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return [
    ...[secret, secret.normalize(), json, goJson, goQuoted, escaped(json), escaped(goJson)],
    ...base64s.flatMap((form) => [form, form.replaceAll("+", "-").replaceAll("/", "_")]),
    ...[url, query].flatMap((form) => [form, form.replaceAll("%20", "+")]),
    ...[...partly, hex, secret.toLowerCase(), secret.toUpperCase()],
    ...[markup, markup.replaceAll('"', "&quot;"), markup.replaceAll('"', "&#34;").replaceAll("'", "&#39;")],
  ];
}
