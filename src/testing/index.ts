export type { CommandOptions, CommandResult, Env } from "./command.js";
export type { Subject } from "./cross/accepted.js";
export type { CaseProvider, CaseResource, CaseResources, CaseStep, CrossCase } from "./cross/case.js";
export { formatMismatch, type Mismatch } from "./cross/compare.js";
export { type CrossResult, type CrossTestOptions, crossTest, type StepRecord } from "./cross/cross-test.js";
export type { Folder, JsonObject } from "./files.js";
export type {
  LifecycleCase,
  LifecycleResult,
  LifecycleStep,
  PlannedAction,
  TestedProvider,
} from "./lifecycle/case.js";
export { lifecycleTest } from "./lifecycle/lifecycle-test.js";
export type { PulumiDiagnostic, PulumiEvents, PulumiStep, StepState } from "./pulumi-events.js";
export {
  createPulumiProject,
  type EngineOptions,
  type PulumiProject,
  type PulumiProjectOptions,
  type PulumiResult,
} from "./pulumi-project.js";
export type { StackResource, StackState } from "./pulumi-state.js";
export type { Call, CallKind, Difference, Tree } from "./recording/index.js";
export {
  createTerraformProject,
  type RequiredProvider,
  type TerraformInstance,
  type TerraformProject,
  type TerraformProjectOptions,
  type TerraformResult,
  type TerraformState,
} from "./terraform-project.js";
