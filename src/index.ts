// The public library. Every name here is promised for good; `api/tfmux.api.md` records them.
export type {
  ApplyContext,
  ClientContext,
  Context,
  Data,
  DataSourceDefinition,
  Field,
  Fields,
  FunctionDefinition,
  PatchBuilder,
  PlanContext,
  ProviderBuilder,
  ProviderDefinition,
  ResourceDefinition,
  ResourcePatch,
  Stored,
  Values,
  Wrapped,
  WriteContext,
} from "./authoring/index.js";
export * from "./authoring/library.js";
export type { ErrorCode } from "./base/index.js";
export type { Num, ObjectValue, Path, Step, Type, Value } from "./cty/index.js";
export {
  createMuxer,
  createUnionMap,
  type Member,
  type Muxer,
  type MuxerOptions,
  type Release,
  type Route,
  type Rule,
  type Target,
  type UnionMap,
} from "./muxer/index.js";
export type { Violation } from "./objchange/index.js";
export type {
  Attribute,
  Block,
  FunctionSignature,
  Kind,
  NestedBlock,
  ProviderSchema,
  Schema,
} from "./schema/index.js";
export {
  type BinaryOptions,
  type CallName,
  type Calls,
  createBinaryProvider,
  type Diagnostic,
  type Instance,
  type RawState,
  type Request,
  type Response,
  type SubProvider,
  serveProvider,
} from "./shim/index.js";
export { type StoredState, storeState, type Upgraded, upgradeState } from "./upgrade/index.js";
