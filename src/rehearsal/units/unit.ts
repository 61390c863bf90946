/** What the loop knows about the things that it rehearses. These types are the same for every engine. */
import type { InstallOptions } from "../../install/index.js";
import type { ChangeSet } from "../changeset/change-set.js";
import type { WithCopy } from "../changeset/copy.js";
import type { Scratch } from "../changeset/scratch.js";
import type { Change, Location, Plan, TypeName } from "../plans/plan.js";
import type { Revision } from "./git.js";

/**
 * A unit is one state, together with the way in which it is planned: a workspace of a root, a Terragrunt unit, or a
 * stack.
 */
export interface Unit {
  readonly kind: "root" | "terragrunt" | "stack" | "state";
  /**
   * The name in the report, such as `envs/app (workspace prod)`. A stack that is planned both with and without a
   * refresh is two units of the same name.
   */
  readonly name: string;
  /** What a reader of the report should know about the unit's proof, as sentences. */
  readonly notes?: readonly string[] | undefined;
  /**
   * The engine's own plan, with these changes in place. Errors of the plan are in the result; it throws if no plan
   * could be started.
   */
  plan(changes: ChangeSet): Promise<Plan>;
  /** The unit's plan on the releases that it is deployed on. Undefined if those releases are not known. */
  baseline(): Promise<Plan | undefined>;
}

/** The upgrade of one provider from one release to another. */
export interface Step {
  readonly name: string;
  /** The provider's address, or a static package's name. */
  readonly provider: string;
  /** The release that is deployed, if that is known. */
  readonly from: string | undefined;
  readonly to: string;
  /** The command-line argument that asked for this upgrade. Undefined if `--since` found it. */
  readonly wanted: RequestedProvider | undefined;
}

/** A unit that exists, and is not rehearsed. */
export interface Skipped {
  readonly name: string;
  readonly reason: string;
}

/**
 * A project is a group of units that share their files, and so are upgraded together: a root's workspaces, or a Pulumi
 * project's stacks.
 */
export interface Project {
  readonly kind: "root" | "pulumi";
  /** Its folder, as the user would write it. */
  readonly name: string;
  readonly dir: string;
  readonly steps: readonly Step[];
  readonly units: readonly Unit[];
  readonly skipped: readonly Skipped[];
  /** Whether some of its units have resources and are not rehearsed. */
  readonly isPartial: boolean;
  /**
   * Whether a part of it needs the new release already. If another part needs the deployed one, it can be planned on
   * neither until a pin serves both.
   */
  readonly mayNeedBoth?: boolean | undefined;
  /** The command that deploys it, such as `tofu apply`. */
  readonly deploy: string;
  /** Whether a change to this file can affect the project's plans. */
  reads(path: string): boolean;
  /** The release that a pin would keep a type on. Undefined if the upgrade does not give the type another release. */
  deployedOf(type: TypeName): string | undefined;
  /** Whether the project's own files already allow a change of this plan, as a manifest does with `upgradeUpdate`. */
  accepts(change: Change, plan: Plan): boolean;
  locate(address: string): Location | undefined;
}

/** A provider that the command names. */
export interface RequestedProvider {
  /** The provider's key in a manifest, its type or its address, or a static package's name. */
  readonly name: string;
  /** A version, a constraint or a file. Undefined means the newest release. */
  readonly version: string | undefined;
}

/** What all projects of one run share. */
export interface Context {
  readonly scratch: Scratch;
  readonly withCopy: WithCopy;
  readonly install: InstallOptions;
  readonly wanted: readonly RequestedProvider[];
  /** The revision of `--since`. */
  readonly since: Revision | undefined;
  /** The last commit, if this is a repository that has one. */
  lastCommit(): Promise<Revision | undefined>;
  readonly isDryRun: boolean;
  /** False with `--no-pin`. */
  readonly mayPin: boolean;
  /** The values of `--manifest` and `--out`, as absolute paths. */
  readonly manifest: string | undefined;
  readonly out: string | undefined;
}

/** Makes these plans in turn, and returns the first that has no errors. If all have errors, it returns the first. */
export async function firstWithoutErrors(
  ...attempts: readonly (() => Promise<Plan | undefined>)[]
): Promise<Plan | undefined> {
  let first: Plan | undefined;
  for (const attempt of attempts) {
    const plan = await attempt();
    if (plan?.errors.length === 0) return plan;
    first ??= plan;
  }
  return first;
}
