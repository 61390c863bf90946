export { isJsonObject, type JsonObject, sameData, withoutUndeclared } from "./json.js";
export { describeRelease } from "./messages.js";
export {
  isSameRelease,
  type StoredState,
  schemaOf,
  storedAt,
  storedAttributes,
  storeState,
} from "./stored.js";
export { type Upgraded, upgradeState } from "./upgrade.js";
