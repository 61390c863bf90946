/**
 * Decides whether two states may describe the same object. Within one release, their IDs settle that. The next release
 * may extend an ID, change its case or build it in another way, so across releases two objects count as different only
 * if their IDs have the same form and still differ. Only digests are kept, and of nothing secret but the ID.
 */
import { sha256 } from "../../base/index.js";
import { recordOf } from "../state/index.js";
import type { Properties } from "../values/index.js";

export interface Likeness {
  /** The release that wrote the state, if it says. */
  readonly release: string | undefined;
  readonly id: string;
  readonly idParts: readonly string[];
  /** What each part of the ID looks like. */
  readonly forms: readonly string[];
  /** The digests of its outputs that are not secret and could be an ID. */
  readonly texts: readonly string[];
}

const LONGEST_ID = 2048;

const digest = (text: string): string => sha256(text).slice(0, 16);

/** The form of a part of an ID, which leaves out its generated characters: `i-0a1b` and `i-9f8e` have the same form. */
const formOf = (part: string): string =>
  part.replace(/[a-z0-9]+/g, (word) =>
    /^\d+$/.test(word) ? "0" : /\d/.test(word) || word.length > 7 ? `#${word.length}` : word,
  );

export function likenessOf(id: string, outputs: Properties): Likeness {
  const parts = id.length > LONGEST_ID ? [] : id.toLowerCase().split(/[/:,|@#_ ]+/);
  const texts = [...outputs.values()].flatMap((item) =>
    typeof item === "string" && item.length <= LONGEST_ID ? digest(item) : [],
  );
  const release = recordOf(outputs)?.release?.fingerprint;
  const named = parts.filter(Boolean);
  return { release, id: digest(id), idParts: named.map(digest), forms: named.map(formOf).map(digest), texts };
}

export function mayBeSame(a: Likeness, b: Likeness): boolean {
  if (a.id === b.id) return true;
  const isWithin = (one: Likeness, other: Likeness): boolean =>
    other.texts.includes(one.id) ||
    (one.idParts.length > 0 && one.idParts.every((part) => other.idParts.includes(part)));
  const hasFormOf = (one: Likeness, other: Likeness): boolean =>
    one.forms.length > 0 && one.forms.every((form) => other.forms.includes(form));
  return (
    a.release !== b.release && (isWithin(a, b) || isWithin(b, a) || !(hasFormOf(a, b) || hasFormOf(b, a)))
  );
}
