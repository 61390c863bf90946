import type { PatchBuilder, ProviderBuilder } from "../../authoring/index.js";
import type { SubProvider } from "../../shim/index.js";
import type { JsonObject } from "../files.js";

/** What a test can run: a module's default export, or the path of a provider binary. */
export type TestedProvider =
  Pick<ProviderBuilder<unknown>, "create" | "faults"> | PatchBuilder | SubProvider | string;

/** What every step may expect. */
interface Expectations {
  /** Attributes that the state must then have, each with exactly this value. */
  readonly expect?: JsonObject;
  /** The step must fail with a message that has this text, or matches. What it saved is kept for the next step. */
  readonly fails?: string | RegExp;
}

/** What a plan does to an object that exists. */
export type PlannedAction = "update" | "replace" | "none";

/** One thing that happens to the resource. Configurations have Terraform's names. */
export type LifecycleStep = Expectations &
  (
    | { readonly do: "create"; readonly config: JsonObject }
    /** The plan must be `action`, by default an update in place. */
    | { readonly do: "update"; readonly config: JsonObject; readonly action?: PlannedAction }
    /** `change` alters the object behind the provider's back. A refresh must then plan `action`, which is applied. */
    | {
        readonly do: "drift";
        readonly change: (state: JsonObject) => unknown;
        readonly action?: PlannedAction | "create";
      }
    /** Imports by `id`, by default the state's, or by an identity. The result must be the state, but for `ignore`. */
    | {
        readonly do: "import";
        readonly id?: string | JsonObject | ((state: JsonObject) => string | JsonObject);
        readonly ignore?: readonly string[];
        /** For an object that no step has created. */
        readonly config?: JsonObject;
      }
    /** Takes the state that schema `version` stored. A function is given the state of the step before. */
    | {
        readonly do: "upgrade";
        readonly version: number;
        readonly state: JsonObject | ((state: JsonObject) => JsonObject);
        /** By default, that of the step before. */
        readonly config?: JsonObject;
      }
    /** A read must then find nothing, unless `stillRead` says that the provider cannot tell. */
    | { readonly do: "delete"; readonly stillRead?: boolean }
  );

/** The life of one resource. */
export interface LifecycleCase {
  readonly provider: TestedProvider;
  /** For a patch, the provider beneath it. */
  readonly patched?: TestedProvider;
  readonly providerConfig?: JsonObject;
  readonly type: string;
  readonly steps: readonly LifecycleStep[];
}

/** What one step left. */
export interface LifecycleResult {
  /** Null if there is no object. */
  readonly state: JsonObject | null;
  readonly warnings: readonly string[];
}
