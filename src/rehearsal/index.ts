export { attachPackage, detachPackage } from "./attach.js";
export type { ResourceReport, TypeReport } from "./causes.js";
export { prune } from "./prune.js";
export type { EditReport } from "./remedies/edits/candidate.js";
export type { QuestionReport } from "./remedies/edits/report.js";
export { relax } from "./remedies/relax.js";
export { installRoot, pinnedRootsUnder } from "./remedies/root-pins/install.js";
export type { Report } from "./report.js";
export { findUnits, upgrade } from "./upgrade.js";
