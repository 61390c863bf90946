/** Finds secrets in text, as they are or in the ways in which programs write them. It is used both to hide secrets in messages and to mark values secret. */
import { formsOf } from "./forms.js";
import { packedRuns, unpacksTo } from "./packed.js";

/** Shorter text occurs everywhere by chance. */
export const SHORTEST_SECRET = 4;
/** Up to this many forms, `String.includes` is faster than the index. */
const FEW = 48;

/**
 * Converts text to lower case without changing its length. Searches ignore case, since providers often change
 * it.
 */
export function foldCase(text: string): string {
  // İ is the one letter whose lower case is longer, and Σ has two lower cases.
  return text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");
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
  readonly #byFolded = new Map<string, string[]>();
  readonly #root: Node = { label: "", isEnd: false };
  readonly #byLine: boolean;
  #few: string[] | undefined = [];
  characters = 0;

  /** Set `byLine` if the text to search comes one line at a time. */
  constructor(secrets: Iterable<string> = [], { byLine = false } = {}) {
    this.#byLine = byLine;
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
      this.#byFolded.set(foldCase(secret), [...(this.#byFolded.get(foldCase(secret)) ?? []), secret]);
      for (const form of new Set([...formsOf(secret, this.#byLine)].map(foldCase))) {
        if (form.length < SHORTEST_SECRET) continue;
        insert(this.#root, form);
        if (this.#few && this.#few.push(form) > FEW) this.#few = undefined;
      }
    }
  }

  /** Where the longest secret that starts at `at` ends; 0 if none does. `text` has been through `foldCase`. */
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

  /**
   * Whether text contains a secret. A secret that is too short to search for counts only if it is the whole
   * text.
   */
  reveals(text: string): boolean {
    if (this.#secrets.has(text)) return true;
    if (text.length < SHORTEST_SECRET) return false;
    this.#index();
    if (!this.#root.next) return false;
    if (this.#holds(text)) return true;
    for (const [run] of packedRuns(text)) if (this.isPackedIn(run)) return true;
    return false;
  }

  /** Whether one of `packedRuns` holds a secret. */
  isPackedIn(run: string): boolean {
    return unpacksTo(run, (text) => this.#holds(text));
  }

  #holds(given: string): boolean {
    const text = foldCase(given);
    this.#index();
    if (this.#few) return this.#few.some((form) => text.includes(form));
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) if (this.endAt(text, at) > 0) return true;
    return false;
  }

  /** The secrets that appear in text without any encoding, ignoring case. */
  *plainlyIn(given: string): Iterable<string> {
    const text = foldCase(given);
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) {
      const found = text.slice(at, this.endAt(text, at));
      yield* this.#byFolded.get(found) ?? [];
    }
  }
}
