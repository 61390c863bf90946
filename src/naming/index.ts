export { type Publication, publish } from "./history.js";
export { describeChanges } from "./history-changes.js";
export {
  entryOf,
  type History,
  type Offer,
  type Offered,
  type Published,
  retiredKey,
} from "./history-types.js";
export { pluralize, singularize } from "./inflect.js";
export { type Kept, withKept } from "./kept.js";
export { type Layout, type LayoutJson, layoutFromJson, layoutOf } from "./layout.js";
export {
  blockMapping,
  configMapping,
  functionMapping,
  type PropertyNames,
  resourceMapping,
} from "./mapping.js";
export { mergeHistories } from "./merge.js";
export { camelCase, firstFree, upperFirst } from "./names.js";
export type { Field, FunctionMapping, Mapping, NamedParameter, ObjectShape, Shape } from "./shape.js";
export { defaultToken, NAMED_KINDS, type NamedKind, parseToken, sharedPrefix } from "./tokens.js";
