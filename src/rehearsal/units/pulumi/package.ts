/**
 * What a rehearsal needs from each upgraded package of a Pulumi project, whether it is a static package or one that
 * tfmux makes.
 */
import { existsSync, readdirSync } from "node:fs";
import { pluginsDir, VERSION } from "../../../base/index.js";
import type { Stack } from "../../../inventory/index.js";
import type { Callable } from "../../../static/index.js";
import type { ChangeSet } from "../../changeset/change-set.js";
import type { Scratch } from "../../changeset/scratch.js";
import type { TypeName } from "../../plans/plan.js";
import { bundle, type StandInCall } from "../stand-in.js";
import type { Project } from "../unit.js";
import { launch, type OpenPlugin } from "./plugins.js";
import type { Recorder } from "./recorder.js";

/** How a package is served in one preview of one stack. */
export interface Serving {
  /** The folders in Pulumi's plugin cache whose plugins the rehearsal replaces, such as `resource-tfmux-v0.2.0`. */
  readonly folders: readonly string[];
  /** The program and arguments to start instead of a folder's plugin. By default it is this tfmux's own plugin. */
  command?(folder: string, args: readonly string[]): readonly string[] | undefined;
  /** Wraps the started plugin, to change the calls that it gets or its answers. */
  around?(plugin: Callable): Callable;
  /** The type that a token stands for. Undefined if the token is not this package's. */
  typeOf(kind: "resources" | "dataSources", token: string): TypeName | undefined;
  /** Whether resources of one of its tokens get another release than the deployed one. */
  moves(token: string): boolean;
}

export interface PackageMove extends Pick<Project, "steps" | "reads" | "deployedOf" | "accepts"> {
  readonly kind: "own" | "static";
  readonly name: string;
  /**
   * Whether the package needs a proof with a refresh as well as one without. tfmux's own packages do not, because their
   * Diff already reads each resource whose upgrade is pending.
   */
  readonly needsRefresh: boolean;
  /**
   * How to serve the package with these changes in place. If `changes` is undefined, it is served as the stack has it
   * deployed.
   */
  serve(stack: Stack, changes: ChangeSet | undefined): Promise<Serving>;
}

/** The command that starts this tfmux's own plugin with these arguments. */
export const tfmuxCommand = (...args: readonly string[]): string[] => [
  process.execPath,
  bundle("pulumi"),
  ...args,
];

/** Every folder in which the engine may look for tfmux's plugin. */
export function tfmuxFolders({ providers }: Stack): string[] {
  const installed = existsSync(pluginsDir()) ? readdirSync(pluginsDir()) : [];
  const stored = providers.flatMap(({ base }) => (base?.plugin === "tfmux" && base.version) || []);
  const own = installed.filter((name) => /^resource-tfmux-v/.test(name) && !/\.(lock|partial)$/.test(name));
  return [...new Set([...own, ...[VERSION, ...stored].map((version) => `resource-tfmux-v${version}`)])];
}

/** Returns the function that starts each plugin as its `Serving` says, with the recorder between it and the engine. */
export function pluginsFor(scratch: Scratch, servings: readonly Serving[], recorder: Recorder): OpenPlugin {
  return async (folder: string, call: StandInCall, stop: AbortSignal) => {
    const own = servings.filter(({ folders }) => folders.includes(folder));
    const command =
      own.map((one) => one.command?.(folder, call.args)).find(Boolean) ?? tfmuxCommand(...call.args);
    const started = await launch(scratch, command, call, stop);
    const plugin = own.reduce((inner, one) => one.around?.(inner) ?? inner, started);
    return recorder.around(plugin, command[1] === bundle("pulumi"));
  };
}
