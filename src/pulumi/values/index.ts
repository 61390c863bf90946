export { DEFAULTS, fromProperties, fromProperty, type Translated } from "./from-properties.js";
export { withPulumiNames } from "./message-names.js";
export {
  Blob,
  holdsSecret,
  identical,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  revealAll,
  Secret,
} from "./property.js";
export {
  formatPropertyPath,
  memberShape,
  parsePropertyPath,
  propertyPath,
  terraformPath,
} from "./property-path.js";
export { decodeStruct, encodeStruct, openEnvelope, SECRET, SIGNATURE } from "./struct.js";
export { type Loss, toProperties, toProperty } from "./to-properties.js";
