/** What the gate knows of one resource. Every field is required, so no front can switch a rule off by leaving one out. */
import type { Path, PathSet } from "../cty/index.js";
import type { Release } from "../muxer/index.js";
import type { Change } from "./changes.js";

/** Stands for an answer that a provider could not give. Any change that needs the answer is stopped. */
export interface NotKnown {
  /** Why, as a sentence that is safe to show. */
  readonly notKnown: string;
}

export const isNotKnown = (answer: object): answer is NotKnown => "notKnown" in answer;

/** What a release would do to a resource, given today's configuration. */
export interface Proposal {
  /** Empty if the plan is empty. */
  readonly changes: readonly Change[];
  /** The paths that force a replacement. */
  readonly forcing: readonly Path[];
}

/** The earlier release's proposal, under the serving release's names. */
export interface EarlierProposal extends Proposal {
  /** Of the paths that the serving release changes, those that the earlier release does not have. */
  readonly newAttributes: PathSet;
  /** Of those, the ones that today's configuration sets. */
  readonly newArguments: PathSet;
  /** Whether the serving release lacks an argument that had a value. A new argument may then be that one, renamed. */
  readonly droppedArgument: boolean;
}

/** A data source that this run has read, and that the earlier release answers differently. */
export interface ChangedSource {
  /** Its name in the manifest. */
  readonly type: string;
  readonly attributes: readonly string[];
  /** Set if it is not a data source, but a resource type of which the program looked up an object. */
  readonly isLookup?: boolean;
  /** The two releases that were compared. They are the resource's own if this is absent. */
  readonly upgrade?: { readonly from: Release; readonly to: Release };
  /** Set if the earlier release gave no answer, so that the results may differ: why it gave none. */
  readonly doubt?: string | undefined;
}

/** Why there is no plan. */
export interface Unplanned {
  /** `blocked`: the state cannot be upgraded. `gone`: the read found nothing. `failed`: a call failed. */
  readonly obstacle: "blocked" | "gone" | "failed";
  /** Safe to show. For `blocked`, it includes the ways out. */
  readonly reason: string;
}

/** What is known of a resource whose plan could be made. */
export interface Planned {
  readonly serving: Proposal;
  /** `unneeded`: the resource is settled, or the plan is empty, or the manifest allows whatever the upgrade does. */
  readonly earlier: EarlierProposal | NotKnown | "unneeded";
  /** Outputs that dependents would see change through the upgrade alone. */
  readonly outputs: readonly Change[] | NotKnown;
  readonly sources: readonly ChangedSource[] | NotKnown;
  /** The paths where `ignoreChanges` hid a change by an upgrade, and that the program has not edited since. */
  readonly masked: PathSet;
  /** Whether the stored state has to be saved anew, even if nothing is written. */
  readonly stale: boolean;
}

export type Evidence = Planned | Unplanned;
