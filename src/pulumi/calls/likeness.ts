/**
 * Whether two states may be of one object. One release's IDs settle that. Across releases they do not, since the next
 * may add to an ID, change its case, or use another attribute. It is all digests, and of nothing secret but the ID.
 */
import { sha256 } from "../../base/index.js";
import { recordOf } from "../state/index.js";
import type { Properties } from "../values/index.js";

export interface Likeness {
  /** The release that wrote the state, if it says. */
  readonly release: string | undefined;
  readonly id: string;
  readonly idParts: readonly string[];
  /** Its plain outputs that could be an ID. */
  readonly texts: readonly string[];
}

const LONGEST_ID = 2048;

const digest = (text: string): string => sha256(text).slice(0, 16);

export function likenessOf(id: string, outputs: Properties): Likeness {
  const parts = id.length > LONGEST_ID ? [] : id.toLowerCase().split(/[/:,|@#_ ]+/);
  const texts = [...outputs.values()].flatMap((item) =>
    typeof item === "string" && item.length <= LONGEST_ID ? digest(item) : [],
  );
  const release = recordOf(outputs)?.release?.fingerprint;
  return { release, id: digest(id), idParts: parts.filter(Boolean).map(digest), texts };
}

export function mayBeSame(a: Likeness, b: Likeness): boolean {
  if (a.id === b.id) return true;
  const isWithin = (one: Likeness, other: Likeness): boolean =>
    other.texts.includes(one.id) ||
    (one.idParts.length > 0 && one.idParts.every((part) => other.idParts.includes(part)));
  return a.release !== b.release && (isWithin(a, b) || isWithin(b, a));
}
