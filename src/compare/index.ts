export { compareSchemas } from "./compare.js";
export { withDeprecationTexts } from "./deprecations.js";
export { type Finding, SEVERITIES, type Severity } from "./finding.js";
