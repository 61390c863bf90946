export { type Applied, applyPlan } from "./apply.js";
export { configFromState, leanConfig } from "./config-from-state.js";
export { configurablePart } from "./ignore-changes.js";
export { createLeases, type Leases } from "./leases.js";
export {
  ask,
  describeDiagnostic,
  describeProvider,
  failure,
  type Operation,
  triage,
} from "./operation.js";
export { type Plan, planChange, planDelete } from "./plan.js";
export { importInstance, readInstance } from "./read.js";
export { sameAt } from "./same-at.js";
export { type Secrecy, secretPaths } from "./secrecy.js";
export { acceptsTimeout, type TimedStep, timedInstance, withTimeout, withTimeoutsOf } from "./timeouts.js";
