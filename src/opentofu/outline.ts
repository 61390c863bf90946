import { sha256 } from "../base/index.js";
import {
  bare,
  dynamicType,
  isArray,
  isMap,
  isNumber,
  isWhollyKnown,
  memberType,
  numberText,
  type Path,
  type Type,
  Unknown,
  unknown,
  unwrap,
  type Value,
} from "../cty/index.js";
import { isEmpty } from "../gate/index.js";
import { type Block, impliedType, mapFlagged } from "../schema/index.js";

/** Stands for a secret. A digest would let it be guessed. */
const SECRET = "*";

/**
 * An object with a digest in place of each text, number and set, and without what is empty. It shows where two
 * objects differ, also under two schemas, and is small enough to be stored.
 */
export function outline(block: Block, object: Value): Value {
  const hide = (value: Value): Value => (isEmpty(value) ? null : SECRET);
  const hidden = mapFlagged(block, mapFlagged(block, object, "sensitive", hide), "writeOnly", hide);
  return reduce(impliedType(block), hidden);
}

function reduce(slot: Type, value: Value): Value {
  const [type, content] = unwrap(slot, value);
  if (content === null || isEmpty(content)) return null;
  if (content instanceof Unknown || typeof content === "boolean") return content;
  const member = (key: string | number, item: Value): Value =>
    reduce(memberType(type, key) ?? dynamicType, item);
  if (isMap(content)) {
    const entries = [...content].map(([key, item]): [string, Value] => [key, member(key, item)]);
    return new Map(entries.filter(([, item]) => item !== null));
  }
  if (!isArray(content)) return digest(isNumber(content) ? numberText(content) : content);
  const items = content.map((item, index) => member(index, item));
  if (type.kind !== "set") return items;
  return isWhollyKnown(items) ? digest(items.map(outlineText).sort().join()) : unknown;
}

function digest(text: string): string {
  return text === SECRET ? text : Buffer.from(sha256(text), "hex").toString("base64url", 0, 6);
}

/** Text that is the same for equal outlines. */
export function outlineText(value: Value): string {
  if (isArray(value)) return `[${value.map(outlineText)}]`;
  if (!isMap(value)) return String(value);
  return `{${[...value].map(([key, item]) => `${JSON.stringify(key)}:${outlineText(item)}`).sort()}}`;
}

/** Where an outline has a digest. */
export function digestedPaths(value: Value, path: Path = []): Path[] {
  const content = bare(value);
  if (isArray(content) || isMap(content))
    return [...content.entries()].flatMap(([step, item]) => digestedPaths(item, [...path, step]));
  return typeof content === "string" ? [path] : [];
}
