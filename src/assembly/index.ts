export { definitionFromArgs } from "./arguments.js";
export { type AssembleOptions, assemble } from "./assemble.js";
export type {
  Definition,
  FilePin,
  LoadedDefinition,
  PinnedProvider,
  ProviderPin,
  RetiredProvider,
} from "./definition.js";
export { type CarriedFile, filesToCarry } from "./files.js";
export { type LoadOptions, loadDefinition } from "./load.js";
export { pinnedMember } from "./members.js";
export { decodeParameter, encodeParameter, parseRetiredProvider } from "./parameter.js";
export { findBaseDir } from "./paths.js";
