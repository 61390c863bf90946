import { stringifyJson, type Type, typeToJson } from "../../cty/index.js";
import type {
  Block,
  Documented,
  FunctionSignature,
  NestedBlock,
  Parameter,
  Schema,
} from "../../schema/index.js";
import * as pb from "../../wire/generated/tfplugin-schema.js";
import type { Init } from "../../wire/index.js";
import { NESTINGS } from "./schema-decode.js";

function encodeType(type: Type): Uint8Array {
  return Buffer.from(stringifyJson(typeToJson(type)));
}

/** Terraform refuses a whole provider over a deprecation message on what is not deprecated. */
function documented<T extends Documented>(part: T): T {
  return part.deprecationMessage && !part.deprecated ? { ...part, deprecationMessage: "" } : part;
}

function encodeAttributes({ attributes }: Block): Init<pb.Attribute>[] {
  return [...attributes].map(([name, { type, nested, ...rest }]) =>
    nested
      ? {
          ...documented(rest),
          name,
          nested: {
            attributes: encodeAttributes(nested.block),
            nesting: NESTINGS.indexOf(nested.nesting) + 1,
          },
        }
      : { ...documented(rest), name, type: encodeType(type) },
  );
}

/** Terraform refuses a whole provider if a block's limits do not suit its nesting. */
function limitsOf({ nesting, minItems = 0, maxItems = 0 }: NestedBlock): {
  minItems: number;
  maxItems: number;
} {
  if (nesting === "list" || nesting === "set") return { minItems, maxItems };
  const exactly = nesting === "single" ? Math.min(minItems, 1) : 0;
  return { minItems: exactly, maxItems: exactly };
}

function encodeBlock(block: Block): Init<pb.Block> {
  const blocks = [...block.blocks].map(([name, nested]) => ({
    ...limitsOf(nested),
    name,
    block: pb.Block.encode(encodeBlock(nested.block)),
    nesting: NESTINGS.indexOf(nested.nesting) + 1,
  }));
  return { ...documented(block), attributes: encodeAttributes(block), blocks };
}

export function encodeSchema({ version, block }: Schema): Init<pb.Schema> {
  return { version, block: encodeBlock(block) };
}

export function encodeIdentity({ version, block }: Schema): Init<pb.Identity> {
  return { version, attributes: encodeAttributes(block) };
}

function encodeParameter(parameter: Parameter): Init<pb.Signature_Parameter> {
  return { ...parameter, type: encodeType(parameter.type) };
}

export function encodeSignature(signature: FunctionSignature): Init<pb.Signature> {
  return {
    ...signature,
    parameters: signature.parameters.map(encodeParameter),
    variadic: signature.variadic && encodeParameter(signature.variadic),
    returns: { type: encodeType(signature.returns) },
  };
}
