export {
  type Change,
  differences,
  isEmpty,
  isSet,
  plannedChanges,
  withValuesOf,
} from "./changes.js";
export { allowedPaths, type Decision } from "./decide.js";
export { differencesBetween, type Earlier, planOnEarlier, proposalOf, quietOperation } from "./earlier.js";
export {
  type ChangedSource,
  type EarlierProposal,
  isNotKnown,
  type NotKnown,
  type Proposal,
  type Unplanned,
} from "./evidence.js";
export { changesOfUpgrade, type Front, judge, NO_PLAN, orNotKnown } from "./gather.js";
export { allowsAll, policyOf, settingsToAllowAll } from "./policy.js";
export { isTolerable, losesData, type Misfit, refit } from "./refit.js";
export { mixedChanges } from "./same-change.js";
export { createSources, type Sources } from "./sources.js";
export { describeFindings, describeStop, describeUpgrade, isStopForMissing, STOP_SUMMARY } from "./stop.js";
export { type Verdict, verdictOf } from "./verdict.js";
