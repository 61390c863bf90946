import { memoize } from "../../base/index.js";
import { parseJson, stringifyJson, typeFromJson, typeToJson } from "../../cty/index.js";
import { type Attribute, type Block, impliedType, type NestedBlock, nestedType } from "../../schema/index.js";
import type { Fields } from "./protobuf.js";
import type { WireType } from "./tree.js";

/** As much of a provider's schema as it takes to read its values and to name them. */
export interface Schemas {
  readonly provider: Block;
  readonly resources: ReadonlyMap<string, Block>;
  readonly dataSources: ReadonlyMap<string, Block>;
}

const nesting = (fields: Fields): NestedBlock["nesting"] =>
  (["single", "list", "set", "map", "group"] as const)[fields.number(3) - 1] ?? "single";

function attribute(fields: Fields): [string, Attribute] {
  const flags = {
    required: fields.number(4) === 1,
    optional: fields.number(5) === 1,
    computed: fields.number(6) === 1,
  };
  if (fields.text(2)) return [fields.text(1), { ...flags, type: typeFromJson(parseJson(fields.text(2))) }];
  const object = fields.message(10);
  const attributes = new Map(object.messages(1).map(attribute));
  const nested = { nesting: nesting(object), block: { attributes, blocks: new Map() } };
  return [fields.text(1), { ...flags, nested, type: nestedType(nested) }];
}

function block(fields: Fields): Block {
  const child = (held: Fields): [string, NestedBlock] => [
    held.text(1),
    { nesting: nesting(held), maxItems: held.number(5), block: block(held.message(2)) },
  ];
  return {
    attributes: new Map(fields.messages(2).map(attribute)),
    blocks: new Map(fields.messages(3).map(child)),
  };
}

/** Reads a schema response of either protocol. */
export function readSchemas(response: Fields): Schemas {
  const catalog = (field: number): Map<string, Block> =>
    new Map(response.messages(field).map((entry) => [entry.text(1), block(entry.message(2).message(2))]));
  return { provider: block(response.message(1).message(2)), resources: catalog(2), dataSources: catalog(3) };
}

/** The type of a block's values. */
export const wireType: (of: Block) => WireType = memoize((of) =>
  JSON.parse(stringifyJson(typeToJson(impliedType(of)))),
);
