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
export { editsBetween } from "./edits.js";
export { isBlank, isJsonArray, isJsonObject, type JsonObject, sameData } from "./json.js";
export { describeRelease } from "./messages.js";
export { describeFindings, describeStop, describeUpgrade, type WaysOut } from "./stop.js";
export {
  isSameRelease,
  type StoredState,
  schemaOf,
  storedAt,
  storedAttributes,
  storeState,
} from "./stored.js";
export { type Upgraded, upgradeState } from "./upgrade.js";
export { type ShownFinding, type Verdict, verdictOf } from "./verdict.js";
