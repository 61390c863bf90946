/** What the loop knows of the things that it rehearses. Nothing here names an engine. */
import type { InstallOptions } from "../../install/index.js";
import type { ChangeSet } from "../changeset/change-set.js";
import type { WithCopy } from "../changeset/copy.js";
import type { Scratch } from "../changeset/scratch.js";
import type { Change, Location, Plan, TypeName } from "../plans/plan.js";
import type { Revision } from "./git.js";

/** One state, with the way in which it is planned. */
export interface Unit {
  readonly kind: "root" | "terragrunt" | "stack" | "state";
  /** Such as `envs/app (workspace prod)`. A stack that is planned in two ways is two units of one name. */
  readonly name: string;
  /** What a reader has to know about its proof, each as a sentence or two. */
  readonly notes?: readonly string[] | undefined;
  /** The engine's own plan, with these changes in place. It fails only if the engine could not be started. */
  plan(changes: ChangeSet): Promise<Plan>;
  /** Its plan on the releases that it is deployed on. Nothing, if those are not known. */
  baseline(): Promise<Plan | undefined>;
}

/** The move of one provider. */
export interface Step {
  readonly name: string;
  /** As in `TypeName`. */
  readonly provider: string;
  /** The release that is deployed, if that is known. */
  readonly from: string | undefined;
  readonly to: string;
  /** The argument that asked for it, unless `--since` found it. */
  readonly wanted: RequestedProvider | undefined;
}

/** A unit that exists, and is not rehearsed. */
export interface Skipped {
  readonly name: string;
  readonly reason: string;
}

/** The units that share their files, and so move together: a root's workspaces, or a Pulumi project's stacks. */
export interface Project {
  readonly kind: "root" | "pulumi";
  /** Its folder, as the user would write it. */
  readonly name: string;
  readonly dir: string;
  readonly steps: readonly Step[];
  readonly units: readonly Unit[];
  readonly skipped: readonly Skipped[];
  /** Whether units that have resources use its files, and are not rehearsed. */
  readonly isPartial: boolean;
  /** The command that deploys it, such as `tofu apply`. */
  readonly deploy: string;
  /** Whether a file can matter to its plans. */
  reads(path: string): boolean;
  /** The release that a pin would keep a type on. Nothing, if the upgrade does not move the type. */
  deployedOf(type: TypeName): string | undefined;
  /** Whether its own files accept a change, as a manifest does with `upgradeUpdate`. */
  accepts(change: Change): boolean;
  locate(address: string): Location | undefined;
}

/** A provider that the command names. */
export interface RequestedProvider {
  /** Its key in a manifest, its type or its address, or a static package's name. */
  readonly name: string;
  /** A version, a constraint or a file. Without one, the newest release. */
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
  /** `--manifest`, if it was given, and `--out`. Both are absolute. */
  readonly manifest: string | undefined;
  readonly out: string | undefined;
}

/** The first of these plans that runs to the end, or else the first. */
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
