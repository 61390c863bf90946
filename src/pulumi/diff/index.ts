export { changedProperties, type DiffKind, type DiffRequest, detailedDiff } from "./detailed-diff.js";
