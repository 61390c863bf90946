export { relax } from "./modules/relax.js";
export { prune } from "./prune.js";
export type { ModuleReport, Report, ResourceReport, TypeReport } from "./report.js";
export { rehearseUpgrade } from "./upgrade.js";
export type { Adopted } from "./write/adopt.js";
