import { crc32 } from "node:zlib";
import { bare, isArray, isMap, isNumber, numberText, type Value } from "../../cty/index.js";
import { refit } from "../../gate/index.js";
import { type Route, spellingsOf } from "../../muxer/index.js";

/**
 * A checksum of a value that does not change when the value passes through an engine, or through the upgrader of the
 * release that wrote it. Those reorder sets, round numbers, normalise text and swap nulls for zero values, so the
 * checksum ignores all of that.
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

/** The digest of a resource's state. It leaves out the extra names that the manifest's `renamed` adds. */
export function stateDigest(route: Route, state: Value): number {
  const spellings = spellingsOf(route);
  return digestOf(spellings ? refit(spellings.wide.block, spellings.narrow.block, state).value : state);
}
