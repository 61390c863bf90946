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
  type Decision,
  decide,
  type Evidence,
  type Outcome,
  type Planned,
} from "./decide.js";
export { editsBetween } from "./edits.js";
export { isBlank, isJsonObject, type JsonObject, sameData } from "./json.js";
export { describeRelease } from "./messages.js";
export { describeFindings, describeStop, describeUpgrade } from "./stop.js";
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
