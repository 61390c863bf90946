export { changedProperties, type DiffKind, detailedDiff } from "./detailed-diff.js";
export { describeSupplied } from "./supplied.js";
