/** An OpenTofu or Terraform root, or a Terragrunt unit, as the loop and its remedies see it. */
import type { LockEntry } from "../../../install/index.js";
import type { Plan } from "../../plans/plan.js";
import type { Project, Step, Unit } from "../unit.js";
import type { Engine } from "./engine.js";
import type { Module } from "./modules.js";
import type { PinnedReleases } from "./pinned.js";
import type { Workdir } from "./workdir.js";

export interface RootStep extends Step {
  /** The release that is deployed, with the hashes that bind it. It may be a package of tfmux's: see `isPinPackage`. */
  readonly deployed: LockEntry | undefined;
  readonly target: LockEntry;
  /** If the root's lock has a package of tfmux's for this provider: the releases within it. */
  readonly pinned?: PinnedReleases;
}

export interface RootUnit extends Unit {
  readonly workspace: string;
  /**
   * Plans the baseline again, with more environment variables for the engine. `isToday` is true when the working tree is
   * planned, and false when an earlier commit is.
   */
  baseline(env?: (workdir: Workdir, isToday: boolean) => NodeJS.ProcessEnv): Promise<Plan | undefined>;
}

export interface Root extends Project {
  readonly kind: "root";
  readonly isTerragrunt: boolean;
  readonly engine: Engine;
  /** The root module comes first. */
  readonly modules: readonly Module[];
  readonly steps: readonly RootStep[];
  readonly units: readonly RootUnit[];
  readonly lockFile: string;
  /** The providers that it needs and its lock lacks, at the releases that `init` would choose. */
  readonly unlocked: readonly LockEntry[];
  /** The full address of a provider, as its engine reads a source. */
  addressOf(source: string): string;
  /** The raw state of each unit. It holds secrets. */
  states(): Promise<readonly string[]>;
}
