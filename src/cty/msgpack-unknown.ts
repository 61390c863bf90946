import { ValueError } from "./error.js";
import { ARRAY, MAP, Reader, Writer } from "./msgpack-bytes.js";
import { parseNumber } from "./number.js";
import { type Bound, type Refinements, Unknown, unknown } from "./value.js";

const REFINED = 12;
const KEYS = { notNull: 1, prefix: 2, min: 3, max: 4, minLength: 5, maxLength: 6 } as const;

/** go-cty refuses refinements of more than 1 KiB, and itself cuts a prefix to this many bytes. */
const LONGEST_PREFIX = 256;

/** A shorter prefix is still true. Its last character goes too, since what follows may combine with that. */
function shortened(prefix: string): string {
  const { read } = new TextEncoder().encodeInto(prefix, new Uint8Array(LONGEST_PREFIX));
  if (read === prefix.length) return prefix;
  return prefix.slice(0, new Intl.Segmenter().segment(prefix).containing(read - 1)?.index);
}

/** Writes an unknown: extension 0, or extension 12 with a map of its refinements. */
export function writeUnknown(writer: Writer, { refinements }: Unknown): void {
  const present = (Object.keys(KEYS) as (keyof Refinements)[]).filter(
    (name) => refinements[name] !== undefined && refinements[name] !== false,
  );
  if (present.length === 0) return void writer.extension(0, Uint8Array.of(0));
  const payload = new Writer();
  payload.header(MAP, present.length);
  for (const name of present) {
    const refinement = refinements[name];
    payload.number(KEYS[name]);
    if (typeof refinement === "string") payload.text(shortened(refinement));
    else if (typeof refinement === "number") payload.number(refinement);
    else if (typeof refinement !== "object") payload.constant(false);
    else {
      payload.header(ARRAY, 2);
      payload.number(refinement.value);
      payload.constant(refinement.inclusive);
    }
  }
  writer.extension(REFINED, payload.finish());
}

/** Reads any extension as an unknown. One that is refined as certainly null is null. */
export function readUnknown(code: number, payload: Uint8Array): Unknown | null {
  if (code !== REFINED || payload.length <= 1) return unknown;
  const reader = new Reader(payload);
  const need = <T>(item: T | undefined | null): T => {
    if (item === undefined || item === null) throw new ValueError([], "malformed refinements of an unknown");
    return item;
  };
  const bound = (): Bound => {
    need(reader.count(ARRAY));
    return {
      value: need(reader.number() ?? parseNumber(need(reader.text()))),
      inclusive: need(reader.constant()),
    };
  };
  const length = (): number => Number(need(reader.number())) || 0;
  const found: { -readonly [K in keyof Refinements]: Refinements[K] } = {};
  for (let left = need(reader.count(MAP)); left > 0; left--) {
    const key = need(reader.number());
    if (key === KEYS.notNull) {
      if (need(reader.constant())) return null;
      found.notNull = true;
    } else if (key === KEYS.prefix) found.prefix = need(reader.text());
    else if (key === KEYS.min) found.min = bound();
    else if (key === KEYS.max) found.max = bound();
    else if (key === KEYS.minLength) found.minLength = length();
    else if (key === KEYS.maxLength) {
      const limit = need(reader.number());
      if (typeof limit === "number") found.maxLength = limit;
    }
    // A refinement from a later protocol: knowing less is always safe.
    else break;
  }
  return new Unknown(found);
}
