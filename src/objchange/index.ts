export { checkApplied } from "./check-applied.js";
export { checkPlan } from "./check-plan.js";
export { normalizeBlocks } from "./normalize.js";
export { pairCompatible } from "./pair-compatible.js";
export { proposedNew } from "./proposed.js";
export { createViewer } from "./show.js";
export type { Violation } from "./violation.js";
