import { crc32 } from "node:zlib";
import { bare, isArray, isMap, isNumber, numberText, type Value } from "../../cty/index.js";
import { refit } from "../../gate/index.js";
import { type Route, spellingsOf } from "../../muxer/index.js";

/**
 * A checksum of what a value says, which stays the same on its way through an engine and the upgrader of the same
 * release. Those reorder sets, round numbers, normalise text, and swap nulls for zero values, so none of that counts.
 */
export function digestOf(value: Value, name = ""): number {
  const content = bare(value);
  let sum = 0;
  if (isMap(content)) for (const [key, item] of content) sum += digestOf(item, `${name}.${key}`);
  else if (isArray(content)) for (const item of content) sum += digestOf(item, name);
  else {
    const leaf = isNumber(content) ? Number(Number(numberText(content)).toPrecision(12)) : content;
    if (leaf && typeof leaf !== "object") sum = crc32(`${name}=${leaf}`.normalize());
  }
  return sum % 2 ** 32;
}

/** The digest of a resource's state, whatever the manifest lists as `renamed`. */
export function stateDigest(route: Route, state: Value): number {
  const spellings = spellingsOf(route);
  return digestOf(spellings ? refit(spellings.wide.block, spellings.narrow.block, state).value : state);
}
