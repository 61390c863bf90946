/** Shorter text occurs everywhere by chance. Secrets are also indexed by a prefix of this length. */
const SHORTEST = 4;
const GENERATION_SECRETS = 2048;
const GENERATION_CHARACTERS = 1 << 22;
/** A longer secret is looked for only as it is. */
const LONGEST_ENCODED = 1 << 18;

/** Secrets, indexed only when there is text to search, since most are never mentioned. */
class Generation {
  readonly secrets = new Set<string>();
  characters = 0;
  readonly #unindexed: string[] = [];
  readonly #byPrefix = new Map<string, string[]>();

  add(secret: string): void {
    if (secret.length < SHORTEST || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.#unindexed.push(secret);
    this.characters += secret.length;
  }

  index(): ReadonlyMap<string, readonly string[]> {
    for (const secret of this.#unindexed.splice(0)) {
      for (const form of formsOf(secret)) {
        const prefix = form.slice(0, SHORTEST);
        this.#byPrefix.get(prefix)?.push(form) ?? this.#byPrefix.set(prefix, [form]);
      }
    }
    return this.#byPrefix;
  }
}

const lasting = new Generation();
let recent = new Generation();
let older = new Generation();

const GO_ESCAPES: Record<string, string> = { "\\u0007": "\\a", "\\u000b": "\\v" };

/** The ways in which a program is likely to print a secret. */
function formsOf(secret: string): Set<string> {
  if (secret.length > LONGEST_ENCODED) return new Set([secret]);
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = escaped(secret);
  const goJson = json.replaceAll(
    /[<>&\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const goQuoted = json.replaceAll(/\\u00([01].)/g, (all, code) => GO_ESCAPES[all] ?? `\\x${code}`);
  const bytes = Buffer.from(secret);
  const base64 = bytes.toString("base64");
  const url = encodeURIComponent(bytes.toString());
  // Output is read a line at a time, so each distinctive line of a secret counts alone.
  const lines = secret.split("\n").map((line) => line.trim());
  return new Set([
    ...[secret, secret.normalize(), json, goJson, goQuoted, escaped(json), escaped(goJson)],
    ...[base64, base64.replace(/=+$/, ""), bytes.toString("base64url"), url, url.replaceAll("%20", "+")],
    ...lines.filter((line) => line.length >= 8),
  ]);
}

/**
 * Remembers a secret, so that `redact` removes it from later messages. Memory is bounded: one that is not
 * mentioned again is forgotten after some thousands of others.
 */
export function rememberSecret(text: string): void {
  if (recent.secrets.size >= GENERATION_SECRETS || recent.characters >= GENERATION_CHARACTERS) {
    [older, recent] = [recent, new Generation()];
  }
  recent.add(text);
}

/** Remembers a secret for good. For the few that last as long as the process, such as credentials. */
export function keepSecret(text: string): void {
  lasting.add(text);
}

/** Removes every remembered secret, plain, quoted or encoded, from text that is about to leave the process. */
export function redact(text: string): string {
  const indexes = [lasting, recent, older]
    .map((generation) => generation.index())
    .filter(({ size }) => size > 0);
  if (indexes.length === 0) return text;
  let result = "";
  let done = 0;
  for (let at = 0; at + SHORTEST <= text.length; at++) {
    const prefix = text.slice(at, at + SHORTEST);
    for (const index of indexes) {
      for (const form of index.get(prefix) ?? []) {
        if (at + form.length <= done || !text.startsWith(form, at)) continue;
        if (at >= done) result += `${text.slice(done, at)}[secret]`;
        done = at + form.length;
      }
    }
  }
  return result + text.slice(done);
}
