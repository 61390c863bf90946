export { type BinaryOptions, createBinaryProvider } from "./binary.js";
export { hashFile, packSchema } from "./cache.js";
export { withoutLogs } from "./process/environment.js";
export { removeAtExit } from "./process/watchdog.js";
export type { EncodedCatalog } from "./protocol/catalogs.js";
export { client } from "./protocol/lenses.js";
export {
  ABSENT,
  type CallName,
  type Calls,
  type Diagnosed,
  type Diagnostic,
  describeDiagnostic,
  hasErrors,
  type Instance,
  type Listed,
  NO_PRIVATE,
  type RawState,
  type Request,
  type Response,
  type SubProvider,
} from "./provider.js";
export { type RelayCall, relayOf, withRelay } from "./relay.js";
export { privateTexts, scrubbed } from "./secrets.js";
export { serveProvider, serveReattached } from "./serve.js";
