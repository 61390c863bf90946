/** The types that describe a stored resource and its plan. */
import type { Path, PathSet } from "../../cty/index.js";
import type { Decision, Verdict } from "../../gate/index.js";
import type { Operation, Plan } from "../../lifecycle/index.js";
import type { Instance } from "../../shim/index.js";
import type { StoredState } from "../../upgrade/index.js";
import type { Altered, Memory, Saved } from "../state/index.js";
import type { Properties } from "../values/index.js";
import type { Inputs } from "./inputs.js";

/** What one stored state of a resource passes on to the next. */
export interface Carried {
  readonly memory: Memory;
  /** The outputs that programs last saw. A held output takes its value from these. */
  shown(): Properties;
}

/** Stored state, brought up to the provider's current schema. */
export interface Prior extends Carried {
  readonly stored: StoredState;
  readonly instance: Instance;
  readonly secrets: PathSet;
  /** Whether it is the latest state, and was read with no rebuilding and no coercion. */
  readonly exact: boolean;
}

/** A stored resource and what the program now says of it. */
export interface ChangeRequest {
  readonly saved: Saved;
  readonly news: Properties;
  readonly ignoreChanges: readonly string[];
}

/** A change that could be planned. */
export interface PlannedChange {
  readonly prior: Prior;
  readonly inputs: Inputs;
  readonly operation: Operation;
  readonly plan: Plan;
  readonly ignored: readonly Path[];
  /** What the next state carries on, if nothing is written. */
  readonly carried: Carried;
  /** The outputs that the upgrade alone changes, whether or not they are held. */
  readonly altered: readonly Altered[];
}

export interface Assessment {
  readonly pending: boolean;
  readonly decision: Decision;
  verdict(): Verdict;
  /** Absent if there is an obstacle, or the resource is replaced because its creation failed. */
  readonly change?: PlannedChange | undefined;
}
