export { keepLayout } from "./layout.js";
export {
  addition,
  entry,
  type Holder,
  holderOf,
  holdersAt,
  indentAt,
  indentUnit,
  inSyntax,
  type Member,
  membersAt,
  nativeText,
  operand,
  quote,
  removal,
  removals,
  textAt,
} from "./members.js";
export { loadHcl, WASM_FILES } from "./parser.js";
export { applySplices, type Splice } from "./splice.js";
export {
  type Attribute,
  attributeOf,
  type Block,
  type Expression,
  type HclFile,
  literalOf,
  parseHcl,
  type Range,
} from "./syntax.js";
