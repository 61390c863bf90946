import { bare, isArray, isMap, isNull, type ObjectValue, type Value } from "../cty/index.js";
import { type Block, isSingle, mapObjects, type NestedBlock, nestedAt } from "../schema/index.js";
import { holdsOne } from "./config-schema.js";

type Reshape = (nested: NestedBlock, value: Value, isBlock: boolean) => Value;

/** Rebuilds loose data from the leaves up, passing what lies under each block or nested attribute through `reshape`. */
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

/** Only what the block declares: a provider does not see the settings of those that share its key. */
export function declaredPart(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (_, value) => value, false);
}

/** A block limited to one item as that item, so that layers merge it as the object that it is. */
export function asLayer(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (nested, value) =>
    (holdsOne(nested) || isSingle(nested.nesting)) && isArray(value) && value.length === 1
      ? (value[0] ?? null)
      : value,
  );
}

/** An object written for a list or set of blocks as its one item, as in Terraform's JSON syntax. */
export function asConfig(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, (nested, value, isBlock) =>
    isBlock && isMap(value) && !isSingle(nested.nesting) && nested.nesting !== "map" ? [value] : value,
  );
}

/** Blocks that were not written as null. HCL gives them as empty, which in a layer would mean "set to nothing". */
export function withoutAbsentBlocks(block: Block, object: ObjectValue): ObjectValue {
  return rebuild(block, object, ({ nesting }, value, isBlock) => {
    if (!isBlock || nesting === "single" || !(isArray(value) || isMap(value))) return value;
    const items = [...value.values()];
    return (nesting === "group" ? items.every(isNull) : items.length === 0) ? null : value;
  });
}
