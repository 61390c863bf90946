export { SecretFinder } from "./finder.js";
export { DISTINCTIVE } from "./forms.js";
export { keepSecrets, redact, rememberSecrets, withSecrets } from "./redact.js";
export { pathsRevealing, plainTexts, secretTexts } from "./values.js";
