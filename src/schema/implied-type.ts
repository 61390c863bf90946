import { memoize } from "../base/index.js";
import {
  hasDynamic,
  type ObjectType,
  type ObjectValue,
  objectOf,
  type Type,
  type Value,
} from "../cty/index.js";
import { type Block, isSingle, type NestedBlock } from "./schema.js";

/** The type of the objects that a block describes. */
export const impliedType: (block: Block) => ObjectType = memoize((block: Block) =>
  objectOf([
    ...[...block.attributes].map(([name, { type }]) => [name, type] as const),
    ...[...block.blocks].map(([name, nested]) => [name, blockType(nested)] as const),
  ]),
);

/** The type of a nested attribute. */
export function nestedType({ nesting, block }: NestedBlock): Type {
  return isSingle(nesting) ? impliedType(block) : { kind: nesting, element: impliedType(block) };
}

function blockType(nested: NestedBlock): Type {
  const type = nestedType(nested);
  return (type.kind === "list" || type.kind === "map") && hasDynamic(type)
    ? { ...type, untyped: true }
    : type;
}

/** The object in which nothing is set. */
export function emptyValue(block: Block): ObjectValue {
  const object = new Map<string, Value>();
  for (const name of block.attributes.keys()) object.set(name, null);
  for (const [name, nested] of block.blocks) object.set(name, absentBlock(nested));
  return object;
}

/** The value of a block that is not written: empty for a collection, and null only for a single block. */
export function absentBlock({ nesting, block }: NestedBlock): Value {
  if (nesting === "single") return null;
  if (nesting === "group") return emptyValue(block);
  return nesting === "map" ? new Map() : [];
}
