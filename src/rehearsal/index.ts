export { prune } from "./prune.js";
export { relax } from "./remedies/relax.js";
export type { Report, ResourceReport, TypeReport } from "./report.js";
export { findUnits, upgrade } from "./upgrade.js";
export type { Adopted } from "./write/adopt.js";
