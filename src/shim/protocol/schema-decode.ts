import { sha256 } from "../../base/index.js";
import { dynamicType, parseJson, type Type, typeFromJson } from "../../cty/index.js";
import {
  type Attribute,
  type Block,
  type Documented,
  emptyBlock,
  type FunctionSignature,
  type NestedBlock,
  type Nesting,
  nestedType,
  type Parameter,
  type Schema,
} from "../../schema/index.js";
import * as pb from "../../wire/generated/tfplugin-schema.js";

/** Indexed by the protocol's enum value, less one. */
export const NESTINGS: readonly Nesting[] = ["single", "list", "set", "map", "group"];

const COMMON_TYPES = new Map<string, Type>();

function decodeType(bytes: Uint8Array): Type {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  const type = COMMON_TYPES.get(text) ?? typeFromJson(parseJson(text));
  if (text.length <= 20) COMMON_TYPES.set(text, type);
  return type;
}

function documented({ description, markdown, deprecated, deprecationMessage }: Documented): Documented {
  return {
    description: description || undefined,
    markdown: markdown || undefined,
    deprecated: deprecated || (deprecationMessage ? true : undefined),
    deprecationMessage: deprecationMessage || undefined,
  };
}

function decodeAttributes(attributes: readonly pb.Attribute[]): Map<string, Attribute> {
  return new Map(
    attributes.map((attribute): [string, Attribute] => {
      const nested: NestedBlock | undefined = attribute.nested && {
        nesting: NESTINGS[attribute.nested.nesting - 1] ?? "single",
        block: { attributes: decodeAttributes(attribute.nested.attributes), blocks: emptyBlock.blocks },
      };
      const { name, required, optional, computed, sensitive, writeOnly } = attribute;
      const type = nested ? nestedType(nested) : decodeType(attribute.type);
      return [
        name,
        { type, nested, required, optional, computed, sensitive, writeOnly, ...documented(attribute) },
      ];
    }),
  );
}

/**
 * The nested blocks decoded so far, by the digest of their bytes. Some types repeat a few blocks thousands of times;
 * as one object, each has its type, names and shape worked out once.
 */
export type KnownBlocks = Map<string, Block>;

function decodeNested(bytes: Uint8Array | undefined, known: KnownBlocks): Block {
  if (!bytes) return emptyBlock;
  const digest = sha256(bytes);
  const block = known.get(digest) ?? decodeBlock(pb.Block.decode(bytes), known);
  known.set(digest, block);
  return block;
}

function decodeBlock(block: pb.Block | undefined, known: KnownBlocks): Block {
  if (!block) return emptyBlock;
  const blocks = block.blocks.map(
    ({ name, block: inner, nesting, minItems, maxItems }): [string, NestedBlock] => [
      name,
      { nesting: NESTINGS[nesting - 1] ?? "single", block: decodeNested(inner, known), minItems, maxItems },
    ],
  );
  return { attributes: decodeAttributes(block.attributes), blocks: new Map(blocks), ...documented(block) };
}

export function decodeSchema(schema: pb.Schema | undefined, known: KnownBlocks): Schema {
  return { version: schema?.version ?? 0, block: decodeBlock(schema?.block, known) };
}

export function decodeIdentity({ version, attributes }: pb.Identity): Schema {
  const decoded = attributes.map(({ name, type, required, optional, description }): [string, Attribute] => [
    name,
    { type: decodeType(type), required, optional, ...documented({ description }) },
  ]);
  return { version, block: { attributes: new Map(decoded), blocks: emptyBlock.blocks } };
}

function decodeParameter(parameter: pb.Signature_Parameter): Parameter {
  const { name, type, allowNull, allowUnknown } = parameter;
  return { name, type: decodeType(type), allowNull, allowUnknown, ...documented(parameter) };
}

export function decodeSignature(signature: pb.Signature): FunctionSignature {
  return {
    parameters: signature.parameters.map(decodeParameter),
    variadic: signature.variadic && decodeParameter(signature.variadic),
    returns: signature.returns ? decodeType(signature.returns.type) : dynamicType,
    summary: signature.summary || undefined,
    ...documented(signature),
  };
}
