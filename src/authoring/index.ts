export { bundleModule, cachedBundle } from "./bundle.js";
export type {
  ApplyContext,
  ClientContext,
  Context,
  DataSourceDefinition,
  FunctionDefinition,
  PlanContext,
  ProviderDefinition,
  ResourceDefinition,
  Stored,
  WriteContext,
} from "./definition.js";
export { type Field, type Fields, t } from "./field.js";
export type { Data, Values } from "./infer.js";
export { loadBundle, moduleProvider } from "./load.js";
export { type PatchBuilder, patchProvider, type ResourcePatch, type Wrapped } from "./patch.js";
export { defineProvider, type ProviderBuilder } from "./provider.js";
