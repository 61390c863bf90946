/** The folder in a copy where a root is planned, with the engine's environment and flags. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import type { ChangeSet } from "../../changeset/change-set.js";
import type { Copy } from "../../changeset/copy.js";
import type { FoundFolder } from "../find.js";
import { argsFromEnv, flagsIn } from "./engine.js";
import type { SourceFile } from "./modules.js";

export interface Workdir {
  /** The root module's folder in the copy. */
  readonly dir: string;
  /** The folder that the engine is started in, which is `path.cwd`. */
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /**
   * The flags to pass on: `-var` and `-var-file` in `variables`, `-backend-config` in `backend`, and `-parallelism`.
   */
  readonly variables: readonly string[];
  readonly backend: readonly string[];
  readonly parallelism: readonly string[];
  /** The user's own path for a path in the copy. */
  original(path: string): Pick<SourceFile, "path" | "origin">;
}

/**
 * Applies the changes to a copy, and makes it ready for the engine. If `workspace` is undefined, the settings of any
 * workspace will do.
 */
export type PrepareWorkdir = (
  copy: Copy,
  changes: ChangeSet,
  workspace: string | undefined,
) => Promise<Workdir>;

/** The flags of `init` and `plan` that a rehearsal keeps. */
export function keptFlags(
  init: readonly string[],
  plan: readonly string[],
): Pick<Workdir, "variables" | "backend" | "parallelism"> {
  return {
    variables: flagsIn(plan, "var", "var-file"),
    backend: flagsIn(init, "backend-config"),
    parallelism: flagsIn(plan, "parallelism"),
  };
}

/** The workspace for which a path with `{workspace}` names a file that exists. */
function workspaceWithFile(path: string): string | undefined {
  const [before = "", after = ""] = path.split("{workspace}");
  const [dir, prefix, suffix = ""] = [
    dirname(`${before}x`),
    basename(`${before}x`).slice(0, -1),
    after.split("/")[0],
  ];
  return (existsSync(dir) ? readdirSync(dir) : [])
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
    .map((name) => name.slice(prefix.length, name.length - suffix.length))
    .find((name) => existsSync(path.replaceAll("{workspace}", name)));
}

/** A unit's settings for one workspace, as the engine's arguments. */
export function settingsFor(
  { dir, name, settings }: FoundFolder,
  workspace: string | undefined,
): { env: NodeJS.ProcessEnv; init: string[]; plan: string[] } {
  const named = (text: string): string => text.replaceAll("{root}", basename(dir));
  const files = settings.varFiles.map((file) => resolve(dir, named(file)));
  const chosen =
    workspace ?? files.flatMap((file) => (file.includes("{workspace}") && workspaceWithFile(file)) || [])[0];
  const filled = (text: string): string => named(text).replaceAll("{workspace}", chosen ?? "default");
  const missing = files.map(filled).find((file) => !existsSync(file));
  if (missing)
    throw new TfmuxError(
      "usage",
      `There is no variables file ${missing}. A relative path starts from ${name}.`,
    );
  const own = Object.entries(settings.env).map(([key, value]) => [key, filled(value)]);
  const env: NodeJS.ProcessEnv = { ...process.env, ...Object.fromEntries(own) };
  return {
    env,
    init: [
      ...argsFromEnv(env, "init"),
      ...settings.backendConfig.map((one) => `-backend-config=${filled(one)}`),
    ],
    plan: [
      ...argsFromEnv(env, "plan"),
      ...files.map((file) => `-var-file=${filled(file)}`),
      ...settings.vars.map((one) => `-var=${one}`),
    ],
  };
}

export function rootWorkdir(found: FoundFolder): PrepareWorkdir {
  return async (copy, changes, workspace) => {
    const { env, init, plan } = settingsFor(found, workspace);
    await copy.apply(changes);
    return {
      dir: copy.path(found.dir),
      cwd: found.dir,
      env,
      ...keptFlags(init, plan),
      original: (path) => ({ path: copy.original(path), origin: "local" }),
    };
  };
}
