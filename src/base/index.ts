export { digestFile, sha256 } from "./digest.js";
export { cacheDir } from "./dirs.js";
export { type ErrorCode, messageOf, TfmuxError } from "./error.js";
export { log } from "./log.js";
export { lazy, memoize } from "./memo.js";
export { keepSecret, redact, rememberSecret } from "./redact.js";
export { didYouMean, editDistance } from "./suggest.js";
export { asText } from "./text.js";
export { VERSION } from "./version.js";
