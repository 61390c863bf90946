export {
  type Change,
  type Difference,
  differences,
  isEmpty,
  isSet,
  plannedChanges,
  withValuesOf,
} from "./changes.js";
export {
  type Cause,
  type Decision,
  decide,
  type Evidence,
  type Finding,
  type Outcome,
  type Planned,
  type Policy,
} from "./decide.js";
export { isBlank, isJsonObject, type JsonObject } from "./json.js";
export { describeRelease } from "./messages.js";
export { isSameRelease, type StoredState, schemaOf, storeState } from "./stored.js";
export { type Upgraded, upgradeState } from "./upgrade.js";
