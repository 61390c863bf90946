export { changedProperties, type DiffKind, detailedDiff } from "./detailed-diff.js";
