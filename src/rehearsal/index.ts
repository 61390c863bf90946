export { attachPackage, detachPackage } from "./attach.js";
export type { ResourceReport, TypeReport } from "./causes.js";
export { installRoot, pinnedRootsUnder } from "./pinned-root/install.js";
export { relax } from "./pinned-root/relax.js";
export { prune } from "./prune.js";
export type { EditReport } from "./remedies/edits/candidate.js";
export type { QuestionReport } from "./remedies/edits/report.js";
export type { Report } from "./report.js";
export { findUnits, upgrade } from "./upgrade.js";
