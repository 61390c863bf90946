export {
  type Entry,
  editManifest,
  type ManifestData,
  manifestData,
  type Section,
} from "./edit.js";
export { parseManifest, readManifest } from "./parse.js";
export { manifestJsonSchema, PACKAGE_NAME } from "./schema.js";
export type { Manifest, Origin, ParsedManifest, PluginOrigin, ProviderEntry } from "./types.js";
