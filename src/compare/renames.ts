import { editDistance } from "../base/index.js";

/** Something that may have been renamed: its name and the names of its fields. */
export interface Named {
  readonly name: string;
  readonly fields: ReadonlySet<string>;
}

/** The similarity of two sets, from 0 to 1: the size of their intersection divided by that of their union. */
function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const shared = [...a].filter((member) => b.has(member)).length;
  return shared / (a.size + b.size - shared || 1);
}

/** The words of a type's name, without the provider's prefix. */
function wordsOf(name: string): Set<string> {
  return new Set(name.split("_").slice(1));
}

/** With fewer fields than this, unrelated types are often alike. */
const TELLING_FIELDS = 6;

/** The added type that most resembles a removed one in name and fields, if any resembles it enough. */
export function probableType(removed: Named, added: readonly Named[]): string | undefined {
  const scored = added.map(({ name, fields }) => ({
    name,
    fields: overlap(removed.fields, fields),
    words: editDistance(removed.name, name) <= 2 ? 1 : overlap(wordsOf(removed.name), wordsOf(name)),
  }));
  return scored
    .filter(
      ({ fields, words }) =>
        (fields >= 0.5 && words >= 0.5) || (fields >= 0.8 && removed.fields.size >= TELLING_FIELDS),
    )
    .sort((a, b) => b.fields + b.words - a.fields - a.words)[0]?.name;
}

/** The added field whose name is a removed one's, shortened, lengthened or respelt. The longest match wins. */
export function probableField(removed: string, added: readonly string[]): string | undefined {
  const extended = (long: string, short: string): boolean =>
    long.endsWith(`_${short}`) || long.startsWith(`${short}_`);
  return added
    .filter(
      (name) =>
        extended(removed, name) ||
        extended(name, removed) ||
        (name.length > 4 && editDistance(removed, name) <= 1),
    )
    .sort((a, b) => b.length - a.length)[0];
}
