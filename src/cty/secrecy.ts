import { numberText } from "./number.js";
import type { Path, Step } from "./path.js";
import type { PathSet } from "./path-set.js";
import { dynamicType, memberType, type Type } from "./type.js";
import { isArray, isMap, isNumber, unwrap, type Value } from "./value.js";

/** Shorter secrets occur in other text by chance, so only an exact copy of one counts. */
const DISTINCTIVE = 8;

/** The text of each string and number at a secret path, and of each key of a secret map. */
export function secretTexts(
  type: Type,
  value: Value,
  secrets: PathSet,
  into = new Set<string>(),
): Set<string> {
  if (secrets.isEmpty) return into;
  const [own, content] = unwrap(type, value);
  if (isArray(content) || isMap(content)) {
    for (const [key, member] of content.entries()) {
      if (own.kind === "map" && secrets.isWhole && String(key).length >= DISTINCTIVE) into.add(String(key));
      secretTexts(memberType(own, key) ?? dynamicType, member, secrets.child(key), into);
    }
  } else if (secrets.isWhole && typeof content === "string" && content !== "") into.add(content);
  else if (secrets.isWhole && isNumber(content) && numberText(content).length >= 4)
    into.add(numberText(content));
  return into;
}

/** A test for text that repeats one of the secrets, or holds a distinctive one. */
export function revealsAny(texts: ReadonlySet<string>): (text: string) => boolean {
  // Indexing by prefix makes a test linear in the text, however many secrets there are.
  const byPrefix = new Map<string, string[]>();
  for (const secret of texts) {
    if (secret.length < DISTINCTIVE) continue;
    const prefix = secret.slice(0, DISTINCTIVE);
    byPrefix.get(prefix)?.push(secret) ?? byPrefix.set(prefix, [secret]);
  }
  const few = byPrefix.size <= 32 ? [...byPrefix.values()].flat() : undefined;
  return (text) => {
    if (texts.has(text)) return true;
    if (few) return few.some((secret) => text.includes(secret));
    for (let at = 0; at + DISTINCTIVE <= text.length; at++) {
      if (byPrefix.get(text.slice(at, at + DISTINCTIVE))?.some((secret) => text.startsWith(secret, at)))
        return true;
    }
    return false;
  };
}

/**
 * Where a value repeats a secret. Providers copy inputs into other attributes and upgraders move them, so
 * secrecy has to follow the text as well as the path.
 */
export function pathsRevealing(type: Type, value: Value, texts: ReadonlySet<string>): Path[] {
  if (texts.size === 0) return [];
  const reveals = revealsAny(texts);
  const paths: Path[] = [];
  const visit = (slot: Type, item: Value, path: Step[], set: Path | undefined): void => {
    const [own, content] = unwrap(slot, item);
    if (typeof content === "string" || isNumber(content)) {
      if (reveals(typeof content === "string" ? content : numberText(content))) paths.push(set ?? [...path]);
    } else if (isArray(content) || isMap(content)) {
      const within = set ?? (own.kind === "set" ? [...path] : undefined);
      for (const [key, member] of content.entries()) {
        const isKey = typeof key === "string" && (own.kind === "map" || own !== slot);
        if (isKey && key.length >= DISTINCTIVE && reveals(key)) paths.push(within ?? [...path]);
        path.push(own.kind === "map" ? { key: String(key) } : key);
        visit(memberType(own, key) ?? dynamicType, member, path, within);
        path.pop();
      }
    }
  };
  visit(type, value, [], undefined);
  return paths;
}
