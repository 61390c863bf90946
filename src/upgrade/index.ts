export { isBlank, isJsonObject, type JsonObject } from "./json.js";
export { describeRelease } from "./messages.js";
export { isSameRelease, type StoredState, schemaOf, storeState } from "./stored.js";
export { type Upgraded, upgradeState } from "./upgrade.js";
