/**
 * English plurals as Pulumi's bridges form them. Property and type names come from here and must equal the
 * bridges', so the mistakes are deliberate: `data` gives `datas`, `archive` gives `arc`, `archives` gives `archife`.
 */

import { memoizeText } from "./names.js";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Singular and plural, for names that are the whole word: `left_foot` is regular. */
const IRREGULAR = words(`
  atlas/atlases beef/beefs brother/brothers cafe/cafes child/children cookie/cookies corpus/corpuses cow/cows
  foot/feet ganglion/ganglions genie/genies genus/genera goose/geese graffito/graffiti hero/heroes hoof/hoofs
  loaf/loaves man/men money/monies mongoose/mongooses move/moves mythos/mythoi niche/niches numen/numina
  occiput/occiputs octopus/octopuses opus/opuses ox/oxen penis/penises person/people potato/potatoes sex/sexes
  soliloquy/soliloquies testis/testes tooth/teeth trilby/trilbys turf/turfs
`).map((pair) => pair.split("/") as [string, string]);

const INVARIANT = new Set(
  words(`
  amoyese bison borghese bream breeches britches buffalo cantus carp chassis clippers cod coitus congoese
  contretemps corps debris diabetes djinn eland elk equipment faroese flounder foochowese gallows genevese
  genoese gilbertese graffiti headquarters herpes hijinks hottentotese information innings jackanapes kiplingese
  kongoese lucchese mackerel maltese mews moose mumps nankingese news nexus niasese pekingese piedmontese pincers
  pistoiese pliers portuguese proceedings rabies rhinoceros rice salmon sarawakese scissors sea-bass series
  shavese shears siemens species swine testes trousers trout tuna vermontese wenchowese whiting wildebeest yengeese
`),
);
const INVARIANT_ENDING = /([lmnr]ese|deer|fish|measles|media|ois|pox|sheep)$/i;
const LATIN = "alumn|bacill|cact|foc|fung|nucle|radi|stimul|syllab|termin|vir";

/** The first pattern that matches decides; what it matches is replaced. */
type Endings = readonly (readonly [RegExp, string])[];

const TO_PLURAL: Endings = [
  [/^people$/i, "$&"],
  [/hive$/i, ""],
  [/(?<=quiz)$/i, "zes"],
  [/(?<=[lm])ouse$/i, "ice"],
  [/(?<=ind|matr|vert)[ei]x$/i, "ices"],
  [new RegExp(`(?<=${LATIN})us$`, "i"), "i"],
  [/(?<=ax|cris|test|s)is$/i, "es"],
  [/(?<=alias|buffalo|ch|sh|ss|tomato|us|x)$/i, "es"],
  [/(?<=qu|[^aeiouy])y$/i, "ies"],
  [/((?<=[^f])fe|(?<=[elr])f)$/i, "ves"],
  [/(?<=[it])um$/i, "a"],
  [/(?<=p)erson$/i, "eople"],
  [/(?<=m)an$/i, "en"],
  [/(?<=child)$/i, "ren"],
  [/(?<=[^s])$/, "s"],
];

const TO_SINGULAR: Endings = [
  [/(news|series|ss)$/i, "$&"],
  [/(?<=menu)s$/i, ""],
  [/(?<=status)es$|(?<=quiz)zes$/i, ""],
  [/(?<=matr)ices$/i, "ix"],
  [/(?<=ind|vert)ices$/i, "ex"],
  [/(?<=^ox)en/i, ""],
  [/(?<=alias)(es)*$/i, ""],
  [new RegExp(`(?<=${LATIN}|viri)i$`, "i"), "us"],
  [/(?<=[ftw]ax)es/gi, ""],
  [/(?<=ax|cris|test)es$/i, "is"],
  [/(?<=cache|movie|shoe|slave|tive)s$/i, ""],
  [/(?<=ouse)s$/, ""],
  [/(?<=[^a]us)es$/, ""],
  [/(?<=ch|o|sh|ss|x)es$/i, ""],
  [/(?<=[lm])ice$/i, "ouse"],
  [/(?<=qu|[^aeiouy])ies$/i, "y"],
  [/(?<=[elr])ves$/i, "f"],
  [/(?<=[^fo])ves$/i, "fe"],
  [/(?<=(^ba|analy|diagno|progno|synop|the)s)es$/i, "is"],
  [/(?<=[it])a$/i, "um"],
  [/(?<=p)eople$/i, "erson"],
  [/(?<=m)en$/i, "an"],
  [/(?<=child)ren$/i, ""],
  [/(?<=eau)s$/, ""],
  [/us$/, "$&"],
  [/s$/i, ""],
];

function createInflector(irregular: ReadonlyMap<string, string>, endings: Endings): (name: string) => string {
  return memoizeText((name) => {
    const start = name.search(/\w*$/);
    const special = irregular.get(name.slice(start).toLowerCase());
    if (special) return name.slice(0, start) + name.charAt(0) + special.slice(1);
    if (INVARIANT.has(name.toLowerCase()) || INVARIANT_ENDING.test(name)) return name;
    const rule = endings.find(([pattern]) => name.search(pattern) >= 0);
    return rule ? name.replace(...rule) : name;
  });
}

/** The plural of a name's last word. */
export const pluralize: (name: string) => string = createInflector(new Map(IRREGULAR), TO_PLURAL);

/** The singular of a name's last word. It does not always undo `pluralize`. */
export const singularize: (name: string) => string = createInflector(
  new Map([
    ...IRREGULAR.map(([one, many]) => [many, one] as const),
    ...words("cache curve foe wave").map((one) => [`${one}s`, one] as const),
  ]),
  TO_SINGULAR,
);
