export { definitionFromArgs } from "./arguments.js";
export { assemble } from "./assemble.js";
export type {
  Definition,
  LoadedDefinition,
  LockedCode,
  LockedProvider,
} from "./definition.js";
export { FORMAT } from "./definition.js";
export { carriedFolder, filesToCarry, SCHEMA_FILE } from "./files.js";
export { defaultAddress, type LoadOptions, loadDefinition, lockManifest } from "./load.js";
export { lockedMember } from "./members.js";
export { decodeParameter, encodeParameter, parseRetiredProvider } from "./parameter.js";
export { findBaseDir, portablePath, projectFileOf } from "./paths.js";
export {
  loadPin,
  manifestPart,
  PIN_FORMAT,
  PIN_MANIFEST,
  type PinRecord,
  pinRecord,
  withLockedReleases,
} from "./pin.js";
export { loadStatic, type StaticPackage, staticPackage } from "./static.js";
