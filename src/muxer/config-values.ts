import { bare, isArray, isMap, isNull, type ObjectValue, type Value } from "../cty/index.js";
import { type Block, isSingle, mapObjects, type NestedBlock, nestedAt } from "../schema/index.js";
import { holdsOne } from "./config-schema.js";

type Reshape = (nested: NestedBlock, value: Value, isBlock: boolean) => Value;

/**
 * Rebuilds undecoded configuration from the leaves up, calling `reshape` on the value of each block or nested
 * attribute.
 */
function rebuild(block: Block, object: ObjectValue, reshape: Reshape, keepUndeclared = true): ObjectValue {
  const result = new Map<string, Value>();
  for (const [name, value] of object) {
    const nested = nestedAt(block, name);
    if (nested) {
      const inner = (item: Value): Value =>
        isMap(item) ? rebuild(nested.block, item, reshape, keepUndeclared) : item;
      const given = bare(value);
      const rebuilt =
        isMap(given) && nested.nesting !== "map" ? inner(given) : mapObjects(nested, given, inner);
      result.set(name, reshape(nested, rebuilt, block.blocks.has(name)));
    } else if (keepUndeclared || block.attributes.has(name)) result.set(name, value);
  }
  return result;
}

/**
 * Keeps only the settings that a block declares, so that a provider does not get those of another with the
 * same `configKey`.
 */
export function declaredPart(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (_, value) => value, false);
}

/** Unwraps each list that is limited to one block, so that layers merge it as an object. */
export function asLayer(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (nested, value) =>
    (holdsOne(nested) || isSingle(nested.nesting)) && isArray(value) && value.length === 1
      ? (value[0] ?? null)
      : value,
  );
}

/** Wraps an object in a list where the schema has a list or set of blocks, as Terraform's JSON syntax does. */
export function asConfig(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (nested, value, isBlock) =>
    isBlock && isMap(value) && !isSingle(nested.nesting) && nested.nesting !== "map" ? [value] : value,
  );
}

/** Turns absent blocks into null. HCL sends them as empty, which would override an earlier layer's value. */
export function withoutAbsentBlocks(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, ({ nesting }, value, isBlock) => {
    if (!isBlock || nesting === "single" || !(isArray(value) || isMap(value))) return value;
    const items = [...value.values()];
    return (nesting === "group" ? items.every(isNull) : items.length === 0) ? null : value;
  });
}
