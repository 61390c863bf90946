export { decodeConfig } from "./config.js";
export { absentBlock, emptyValue, impliedType, nestedType } from "./implied-type.js";
export { prefixOf, withoutPrefix } from "./prefix.js";
export {
  type Attribute,
  type Block,
  type Capabilities,
  type Catalog,
  type Documented,
  emptyBlock,
  type FunctionSignature,
  isSingle,
  KINDS,
  type Kind,
  type NestedBlock,
  type Nesting,
  nestedAt,
  type Parameter,
  type ProviderSchema,
  type Schema,
} from "./schema.js";
export { uniteBlocks } from "./unite.js";
export {
  attributesAlong,
  flaggedPaths,
  hasFlag,
  isSensitivePath,
  mapObjects,
  sensitiveTexts,
  withoutWriteOnly,
} from "./walk.js";
