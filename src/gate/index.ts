export { type Change, type Difference, differences, isEmpty, isSet, plannedChanges } from "./changes.js";
export { type Decision, decide, type Evidence, type Outcome } from "./decide.js";
export { editsBetween } from "./edits.js";
export { gather } from "./evidence.js";
export { policyOf } from "./policy.js";
export { describeFindings, describeStop, describeUpgrade } from "./stop.js";
export { type ShownFinding, type Verdict, verdictOf } from "./verdict.js";
