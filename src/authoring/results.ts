import { isDeepStrictEqual } from "node:util";
import {
  attributeOf,
  convert,
  Dynamic,
  describeValue,
  fromPlain,
  hasDynamic,
  isArray,
  isMap,
  type ObjectType,
  type ObjectValue,
  type Path,
  toPlain,
  type Value,
  ValueError,
} from "../cty/index.js";
import { absentBlock, type Block, emptyValue, impliedType, mapObjects, nestedAt } from "../schema/index.js";
import type { Context } from "./definition.js";

/** The reason that `convert` gives for an attribute that the type lacks. */
const NO_SUCH_ATTRIBUTE = "there is no such attribute";

/** A value as users' functions see it. It is typed `never` so that it fits the type inferred from their schema. */
export function plain(value: Value): never {
  return toPlain(value) as never;
}

/**
 * Merges the attributes that a function returned into `base`, converted to the schema's types. One that does
 * not fit is reported and skipped, so that the others, which may include the ID, are not lost.
 */
export function overlay(block: Block, base: Value, result: unknown, context: Context): ObjectValue {
  const object = new Map(isMap(base) ? base : emptyValue(block));
  if (result === undefined) return object;
  if (typeof result !== "object" || result === null || Array.isArray(result)) {
    throw new ValueError([], `expected an object, found ${describeValue(fromPlain(result))}`);
  }
  for (const [name, given] of result instanceof Map ? result : Object.entries(result)) {
    if (given === undefined) continue;
    try {
      object.set(name, conform(impliedType(block), name, given, attributeOf(base, name)));
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      reportInvalid(context, error, [name]);
    }
  }
  return withBlocks(block, object);
}

/** Reports a result that does not fit the schema. An engine cannot point at a field that the schema lacks, so the text names it. */
export function reportInvalid(context: Context, { path, reason }: ValueError, otherwise: Path = []): void {
  const fault =
    reason === NO_SUCH_ATTRIBUTE ? `the schema has no field ${JSON.stringify(path.at(-1))}` : reason;
  context.error(`Invalid result: ${fault}`, path.length > 0 ? path : otherwise);
}

function conform({ attributes }: ObjectType, name: string, given: unknown, before: Value): Value {
  const type = attributes.get(name);
  if (!type) throw new ValueError([name], NO_SUCH_ATTRIBUTE);
  const loose = fromPlain(given);
  return convert(type, hasDynamic(type) ? retyped(loose, before) : loose, [name]);
}

/** Plain data cannot tell a list from a tuple, so a dynamic value that comes back unchanged keeps its type. */
function retyped(loose: Value, before: Value | undefined): Value {
  if (before instanceof Dynamic) return isDeepStrictEqual(toPlain(loose), toPlain(before)) ? before : loose;
  if (isArray(loose) && isArray(before)) return loose.map((item, index) => retyped(item, before[index]));
  if (!isMap(loose) || !isMap(before)) return loose;
  return new Map([...loose].map(([key, item]) => [key, retyped(item, before.get(key))]));
}

/** Makes each block that was left out empty, at any depth, since only a single block can be null. */
function withBlocks(block: Block, object: ObjectValue): ObjectValue {
  if (block.blocks.size === 0) return object;
  const filled = new Map(object);
  for (const [name, nested] of block.blocks) {
    const inner = (item: Value): Value => (isMap(item) ? withBlocks(nested.block, item) : item);
    filled.set(name, mapObjects(nested, object.get(name) ?? absentBlock(nested), inner));
  }
  return filled;
}

/** Stored attributes without those that the schema no longer has, which Terraform's providers drop too. */
export function withoutRemoved(block: Block, stored: Value): Value {
  if (!isMap(stored)) return stored;
  const kept = [...stored].filter(([name]) => impliedType(block).attributes.has(name));
  return new Map(
    kept.map(([name, member]) => {
      const nested = nestedAt(block, name);
      return [
        name,
        nested ? mapObjects(nested, member, (item) => withoutRemoved(nested.block, item)) : member,
      ];
    }),
  );
}
