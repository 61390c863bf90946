export { convert } from "./convert.js";
export { distinct, equals, hash, pairEqual } from "./equality.js";
export { ValueError } from "./error.js";
export { fromJson, toJson } from "./json.js";
export { type Json, parseJson, stringifyJson } from "./json-text.js";
export { MAX_DEPTH } from "./limits.js";
export { fromMsgpack, toMsgpack } from "./msgpack.js";
export { BigNumber, compareNumbers, type Num, numberText, parseNumber, toNum } from "./number.js";
export { inSetOrder, withSetsInOrder } from "./order.js";
export { formatPath, type Path, type Step, selectorOf } from "./path.js";
export { PathSet } from "./path-set.js";
export { fromPlain, toPlain } from "./plain.js";
export {
  boolType,
  compareText,
  describeType,
  dynamicType,
  hasDynamic,
  listOf,
  mapOf,
  memberType,
  numberType,
  type ObjectType,
  objectOf,
  sameType,
  setOf,
  stringType,
  type Type,
  tupleOf,
} from "./type.js";
export { typeFromJson, typeToJson } from "./type-json.js";
export { withUnifiedMembers } from "./unify.js";
export {
  attributeOf,
  type Bound,
  bare,
  Dynamic,
  describeValue,
  isArray,
  isMap,
  isNull,
  isNumber,
  isUnknown,
  isWhollyKnown,
  type ObjectValue,
  type Refinements,
  Unknown,
  unknown,
  unknownsAsNull,
  unwrap,
  type Value,
  valueAt,
  withAttribute,
} from "./value.js";
