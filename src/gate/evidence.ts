/** What the gate knows of one resource. Every field is required, so no front can switch a rule off by leaving one out. */
import type { Path, PathSet } from "../cty/index.js";
import type { Release } from "../muxer/index.js";
import type { Change } from "./changes.js";

/** An answer that could not be had. It stops whatever depends on it. */
export interface NotKnown {
  /** Why, as a sentence that is safe to show. */
  readonly notKnown: string;
}

export const isNotKnown = (answer: object): answer is NotKnown => "notKnown" in answer;

/** What a release would do to a resource, given today's configuration. */
export interface Proposal {
  /** None: the plan is empty. */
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
  /** Whether an argument that had a value is gone from the serving release. A new one may then be its new name. */
  readonly droppedArgument: boolean;
}

/** A data source that this run has read, and that the earlier release answers differently. */
export interface ChangedSource {
  /** As the manifest names it. */
  readonly type: string;
  readonly attributes: readonly string[];
  /** It is a resource type, of which the program looked an object up. */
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
  /** What an upgrade would have changed but for `ignoreChanges`, and the program has not edited since. */
  readonly masked: PathSet;
  /** Whether the stored state has to be saved anew, even if nothing is written. */
  readonly stale: boolean;
}

export type Evidence = Planned | Unplanned;
