/** Finds secrets in text, as they are or in the ways in which programs write them. Messages and values both ask here. */

/** Shorter text occurs everywhere by chance. */
export const SHORTEST_SECRET = 4;
/** A longer secret is looked for only as it is. */
const LONGEST_ENCODED = 1 << 18;
/** Up to this many forms, the engine's own search is faster than the index. */
const FEW = 48;

const GO_ESCAPES: Record<string, string> = { "\\u0007": "\\a", "\\u000b": "\\v" };

/** Within longer base64, a secret starts at one of three offsets. These are the characters that it alone decides. */
function base64Cores(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
}

function formsOf(secret: string): Set<string> {
  if (secret.length > LONGEST_ENCODED) return new Set([secret]);
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const codeOf = (character: string): string => character.charCodeAt(0).toString(16);
  const json = escaped(secret);
  const goJson = json.replaceAll(/[<>&\u2028\u2029]/g, (c) => `\\u${codeOf(c).padStart(4, "0")}`);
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
  // Output is read a line at a time, so each distinctive line of a secret counts alone.
  const lines = secret.split("\n").map((line) => line.trim());
  return new Set([
    ...[secret, secret.normalize(), json, goJson, goQuoted, escaped(json), escaped(goJson)],
    ...base64s.flatMap((form) => [form, form.replaceAll("+", "-").replaceAll("/", "_")]),
    ...[url, query].flatMap((form) => [form, form.replaceAll("%20", "+")]),
    ...[...partly, hex, hex.toUpperCase()],
    ...lines.filter((line) => line.length >= 8),
  ]);
}

/** A radix tree, so that a search costs the same however many secrets there are, and however alike. */
interface Node {
  label: string;
  isEnd: boolean;
  next?: Map<number, Node> | undefined;
}

function insert(root: Node, form: string): void {
  for (let [node, at] = [root, 0]; ; ) {
    if (at === form.length) {
      node.isEnd = true;
      return;
    }
    node.next ??= new Map();
    const child = node.next.get(form.charCodeAt(at));
    if (!child) return void node.next.set(form.charCodeAt(at), { label: form.slice(at), isEnd: true });
    let shared = 1;
    while (shared < child.label.length && child.label.charCodeAt(shared) === form.charCodeAt(at + shared))
      shared++;
    if (shared < child.label.length) {
      const rest = { ...child, label: child.label.slice(shared) };
      Object.assign(child, { label: child.label.slice(0, shared), isEnd: false });
      child.next = new Map([[rest.label.charCodeAt(0), rest]]);
    }
    [node, at] = [child, at + shared];
  }
}

export class SecretFinder {
  readonly #secrets = new Set<string>();
  /** Indexed only when there is text to search, since most secrets are never mentioned. */
  readonly #unindexed: string[] = [];
  readonly #root: Node = { label: "", isEnd: false };
  #few: string[] | undefined = [];
  characters = 0;

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  get size(): number {
    return this.#secrets.size;
  }

  add(secret: string): void {
    if (secret === "" || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    this.characters += secret.length;
    if (secret.length >= SHORTEST_SECRET) this.#unindexed.push(secret);
  }

  #index(): void {
    for (const secret of this.#unindexed.splice(0)) {
      for (const form of formsOf(secret)) {
        if (form.length < SHORTEST_SECRET) continue;
        insert(this.#root, form);
        if (this.#few && this.#few.push(form) > FEW) this.#few = undefined;
      }
    }
  }

  /** Where the longest secret that starts at `at` ends; 0 if none does. */
  endAt(text: string, at: number): number {
    if (this.#unindexed.length > 0) this.#index();
    let end = 0;
    for (let node = this.#root.next?.get(text.charCodeAt(at)); node && text.startsWith(node.label, at); ) {
      at += node.label.length;
      if (node.isEnd) end = at;
      node = node.next?.get(text.charCodeAt(at));
    }
    return end;
  }

  /** Whether text holds a secret, or is exactly one that is too short to be looked for. */
  reveals(text: string): boolean {
    if (this.#secrets.has(text)) return true;
    if (text.length < SHORTEST_SECRET) return false;
    this.#index();
    if (this.#few) return this.#few.some((form) => text.includes(form));
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) if (this.endAt(text, at) > 0) return true;
    return false;
  }

  /** The secrets that lie in text as they are. */
  *plainlyIn(text: string): Iterable<string> {
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) {
      const found = text.slice(at, this.endAt(text, at));
      if (this.#secrets.has(found)) yield found;
    }
  }
}
