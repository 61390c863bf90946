/** What the words in argument names and in a provider's messages suggest. Names alone never link two arguments. */
import { camelCase } from "../../../../naming/index.js";
import { redact } from "../../../../secrets/index.js";
import type { FieldPath } from "./fields.js";

const list = (words: string): ReadonlySet<string> => new Set(words.split(" "));

/** Words that a name may gain or lose without a change of meaning. */
const NEUTRAL = list(
  "use force enable enabled is has with option config configuration setting specification",
);

const NEGATING = list(
  "no not non disable disabled skip without off deny block ignore exclude prevent insecure",
);

/** Words that give a value's unit or form. */
const QUALIFYING = list(
  "min max ms millis millisecond sec second minute hour day byte kb mb gb tb kib mib gib tib percent " +
    "id arn uri url path file json yaml base64 hex hash sha256 prefix suffix pattern regex wo",
);

const singular = (word: string): string => (word.length > 3 ? word.replace(/s$/, "") : word);

/** The words of a path's names, which are in Terraform's snake case or in Pulumi's camel case. */
const wordsOf = (path: FieldPath): Set<string> =>
  new Set(
    path
      .flatMap((name) => name.split(/_|(?<=[a-z\d])(?=[A-Z])/).map((word) => singular(word.toLowerCase())))
      .filter((word) => !NEUTRAL.has(word)),
  );

const onlyIn = (these: ReadonlySet<string>, others: ReadonlySet<string>): string[] =>
  [...these].filter((word) => !others.has(word));

/** Whether one name only adds words to the other, and none that could change what a value means. */
export function meansTheSame(a: FieldPath, b: FieldPath): boolean {
  const [left, right] = [wordsOf(a), wordsOf(b)];
  const [lost, gained] = [onlyIn(left, right), onlyIn(right, left)];
  const isExtended = Math.min(lost.length, gained.length) === 0 && Math.min(left.size, right.size) > 0;
  return isExtended && ![...lost, ...gained].some((word) => NEGATING.has(word) || QUALIFYING.has(word));
}

/** Whether one name has a negation that the other lacks, whatever else differs. */
export function areOpposite(a: FieldPath, b: FieldPath): boolean {
  return [...wordsOf(a), ...wordsOf(b)].filter((word) => NEGATING.has(word)).length % 2 === 1;
}

export function shareAWord(a: FieldPath, b: FieldPath): boolean {
  const words = wordsOf(a);
  return [...wordsOf(b)].some((word) => words.has(word));
}

/** A provider's message, quoted for a sentence of the report. Secrets are hidden first, since a cut or reflowed one would not be found. */
export const quoteMessage = (text: string): string =>
  `"\`${redact(text).trim().replace(/\s+/g, " ").replaceAll("`", "'").slice(0, 400)}\`"`;

/** The words with which a message recommends something else. */
const CUE = /\b(use|using|instead|replaced|renamed|superseded|moved|favou?r|migrate|switch)\b/i;

/**
 * The names that a deprecation message recommends. A plain English word counts only in quotes, or where nothing but a
 * name could stand, as in "use domain instead". Each is given in camel case too, as a static Pulumi package spells it.
 */
export function namesOffered(message: string): Set<string> {
  const offered = new Set<string>();
  for (const sentence of message.split(/(?<=[.;:])\s+|\n/)) {
    if (!CUE.test(sentence) || /\b(not|never|don't) use\b/i.test(sentence)) continue;
    const spoken =
      /(?<=\b(?:[Uu]se|using|by|to|favou?r of|or|and) (?:the )?(?:new )?)\w+(?=[.,]|$| (?:instead|attribute|argument|block|field|or|and)\b)/g;
    const marked = /(?<=[`'"])[\w.[\]*]+(?=[`'"])|\w+(?:[._]\w+)+/g;
    for (const found of [...(sentence.match(spoken) ?? []), ...(sentence.match(marked) ?? [])])
      for (const name of found.split(/\W+/)) offered.add(name).add(camelCase(name));
  }
  return offered;
}
