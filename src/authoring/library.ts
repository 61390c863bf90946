// What `import "tfmux"` gives a module that a manifest imports: the part of the library that providers need.
export { TfmuxError } from "../base/index.js";
export {
  attributeOf,
  BigNumber,
  boolType,
  convert,
  Dynamic,
  dynamicType,
  equals,
  formatPath,
  fromPlain,
  isWhollyKnown,
  listOf,
  mapOf,
  numberText,
  numberType,
  objectOf,
  PathSet,
  parseNumber,
  setOf,
  stringType,
  toPlain,
  tupleOf,
  Unknown,
  unknown,
} from "../cty/index.js";
export { checkApplied, checkPlan, proposedNew } from "../objchange/index.js";
export { decodeConfig, impliedType } from "../schema/index.js";
export { ABSENT, hasErrors } from "../shim/index.js";
export { t } from "./field.js";
export { patchProvider } from "./patch.js";
export { defineProvider } from "./provider.js";
