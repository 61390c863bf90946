import { hasDynamic, isMap, isNull, isUnknown, unknown, type Value } from "../cty/index.js";
import {
  absentBlock,
  type Block,
  impliedType,
  isSingle,
  mapObjects,
  type NestedBlock,
} from "../schema/index.js";

/**
 * Repairs what the legacy SDK may return for blocks, as Terraform does after each read. A null list, set or
 * group of blocks becomes empty, and an unknown one becomes a single block whose attributes are unknown.
 * Attributes are untouched, and so are blocks that the legacy SDK cannot have: maps, and those with dynamic types.
 */
export function normalizeBlocks(block: Block, value: Value): Value {
  if (block.blocks.size === 0 || !isMap(value)) return value;
  const repaired = new Map(value);
  for (const [name, nested] of block.blocks) {
    if (nested.nesting === "map" || hasDynamic(impliedType(nested.block))) continue;
    repaired.set(name, normalizeNested(nested, value.get(name) ?? null));
  }
  return repaired;
}

function normalizeNested(nested: NestedBlock, value: Value): Value {
  if (isNull(value)) return absentBlock(nested);
  if (isUnknown(value)) return placeholder(nested);
  return mapObjects(nested, value, (object) =>
    isUnknown(object) ? unknownObject(nested.block) : normalizeBlocks(nested.block, object),
  );
}

function placeholder({ nesting, block }: NestedBlock): Value {
  if (nesting === "map") return new Map();
  return isSingle(nesting) ? unknownObject(block) : [unknownObject(block)];
}

function unknownObject(block: Block): Value {
  return new Map<string, Value>([
    ...[...block.attributes.keys()].map((name) => [name, unknown] as const),
    ...[...block.blocks].map(([name, nested]) => [name, placeholder(nested)] as const),
  ]);
}
