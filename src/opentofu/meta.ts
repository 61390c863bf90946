import { isMap, type Value } from "../cty/index.js";
import type { Member } from "../muxer/index.js";
import { type Attribute, decodeConfig, impliedType, type Schema } from "../schema/index.js";

/** One `provider_meta` block with everything that any member declares, none of it required. */
export function mergedMeta(members: readonly Member[]): Schema | undefined {
  const declared = members.flatMap(({ schema }) => schema.providerMeta?.block ?? []);
  if (declared.length === 0) return undefined;
  const optional = ([name, attribute]: [string, Attribute]): [string, Attribute] => [
    name,
    { ...attribute, required: false, optional: true },
  ];
  const attributes = new Map(declared.flatMap((block) => [...block.attributes].map(optional)));
  const blocks = new Map(
    declared.flatMap((block) => [...block.blocks].filter(([name]) => !attributes.has(name))),
  );
  return { version: 0, block: { attributes, blocks } };
}

/** The part of the merged `provider_meta` that a member declares. */
export function metaFor({ schema }: Member, meta: Value | undefined): Value {
  const block = schema.providerMeta?.block;
  if (!block || !isMap(meta)) return null;
  const { attributes } = impliedType(block);
  return decodeConfig(block, new Map([...meta].filter(([name]) => attributes.has(name)))).value;
}
