export { loadHcl, WASM_FILES } from "./parser.js";
export { applySplices, type Splice } from "./splice.js";
export {
  type Attribute,
  attributeOf,
  type Block,
  type Body,
  type Expression,
  type HclFile,
  literalOf,
  parseHcl,
  type Range,
} from "./syntax.js";
