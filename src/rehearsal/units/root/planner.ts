/** Runs a root's engine in a copy of its files. Nothing that it runs takes a lock or writes a state. */
import { existsSync, fstatSync } from "node:fs";
import { cp, mkdir, rm } from "node:fs/promises";
import { isAbsolute, join, resolve } from "node:path";
import type { Node } from "web-tree-sitter";
import { TfmuxError } from "../../../base/index.js";
import type { RunResult } from "../../../base/run.js";
import { applySplices } from "../../../hcl/index.js";
import { filesystemMirrors, hclString } from "../../../install/index.js";
import { keepSecrets } from "../../../secrets/index.js";
import { withoutLogs } from "../../../shim/index.js";
import { type ChangeSet, merged, type NewFile, textIn } from "../../changeset/change-set.js";
import { type Copy, copyFolder, isWithin } from "../../changeset/copy.js";
import { readShownPlan } from "../../plans/from-terraform.js";
import { failedPlan, type Plan } from "../../plans/plan.js";
import type { Context } from "../unit.js";
import { diagnosticsOf } from "./diagnostics.js";
import { type Engine, engineEnv } from "./engine.js";
import { ENGINE_LOCK, isPinPackage, lockedIn, lockFileOf, withLocked } from "./lock.js";
import { type Module, reread } from "./modules.js";
import { mirrorOf } from "./releases.js";
import { providersOf } from "./requirements.js";
import { sensitiveValues } from "./sensitive.js";
import type { PrepareWorkdir, Workdir } from "./workdir.js";

/** What is needed to run a root's engine. */
export interface RunnableRoot {
  readonly context: Context;
  readonly dir: string;
  readonly engine: Engine;
  readonly prepareWorkdir: PrepareWorkdir;
  /** The user's own data folder, which is `.terraform` unless `TF_DATA_DIR` says otherwise. */
  readonly dataDir: string;
  /** The folder that has its downloaded modules. */
  readonly downloads: string;
}

/**
 * The name of the data folder in a copy. It is kept where possible, because it is part of `path.module` in downloaded
 * modules.
 */
export function dataName(env: NodeJS.ProcessEnv): string {
  const name = env.TF_DATA_DIR || ".terraform";
  return isAbsolute(name) || name.includes("..") ? ".terraform" : name;
}

/** Runs one of the engine's commands in a copy of the root. */
export function runEngine(
  { context, engine }: Pick<RunnableRoot, "context" | "engine">,
  workdir: Workdir,
  args: readonly string[],
  more: { readonly env?: NodeJS.ProcessEnv; readonly files?: readonly number[] } = {},
): Promise<RunResult> {
  const env = { ...engineEnv(workdir.env), TF_DATA_DIR: dataName(workdir.env), ...more.env };
  return context.scratch.run(engine.command, [`-chdir=${workdir.dir}`, ...args], {
    ...more,
    cwd: workdir.cwd,
    env,
    // An engine that is interrupted saves the state, even in a plan. With no lock held, that could undo another run's write.
    cancelWith: "SIGKILL",
  });
}

/**
 * Gives the copy a fresh data folder, with the downloaded modules and the backend settings that the user's own `init`
 * saved.
 */
export async function resetData({ dataDir, downloads }: RunnableRoot, workdir: Workdir): Promise<string> {
  const data = join(workdir.dir, dataName(workdir.env));
  await rm(data, { recursive: true, force: true });
  await mkdir(data, { recursive: true });
  if (existsSync(downloads)) await copyFolder(downloads, join(data, "modules"));
  const saved = join(dataDir, "terraform.tfstate");
  if (existsSync(saved) && workdir.backend.length === 0) await cp(saved, join(data, "terraform.tfstate"));
  return data;
}

/**
 * Wraps each `abspath` call so that it gives the real path and not the copy's. Otherwise a resource that stores the
 * path would seem to change.
 */
function withRealPaths(modules: readonly Module[], prefix: string): ChangeSet {
  const files = modules
    .flatMap(({ files: all }) => all)
    .filter(({ path, text, isJson }) => !isJson && text.includes("abspath") && existsSync(path));
  return new Map(
    files.map(({ path, text, node }): [string, NewFile] => {
      const isAbspath = (call: Node): boolean =>
        /^abspath\s*\(/.test(text.slice(call.startIndex, call.endIndex));
      const splices = node
        .descendantsOfType("function_call")
        .filter(isAbspath)
        .flatMap(({ startIndex: start, endIndex: end }) => [
          { start, end: start, text: "trimprefix(" },
          { start: end, end, text: `, ${hclString(prefix)})` },
        ]);
      return [path, { content: applySplices(text, splices) }];
    }),
  );
}

export interface Planning {
  readonly modules: readonly Module[];
  readonly workspace: string;
  /** More environment variables for the engine. */
  readonly env?: ((workdir: Workdir) => NodeJS.ProcessEnv | undefined) | undefined;
  addressOf(source: string): string;
}

/** Runs `init` and `plan` in a copy that has the changes, with exactly the providers that the changed lock names. */
export async function planRoot(root: RunnableRoot, changes: ChangeSet, planning: Planning): Promise<Plan> {
  const { context, dir, engine } = root;
  const modules = planning.modules.map((module) => reread(module, changes));
  const lockFile = lockFileOf(dir);
  const lock = textIn(changes, lockFile);
  const required = new Set(modules.flatMap(providersOf).map(planning.addressOf));
  const fetching = lockedIn(lock, lockFile)
    .filter(({ version }) => !isPinPackage(version))
    .map((pin) =>
      mirrorOf(context, pin, root.dataDir).catch((error: unknown) => {
        // A lock may keep a provider that is no longer used. If the state still needs it, `init` says so.
        if (required.has(pin.address) || !(error instanceof TfmuxError)) throw error;
        return [];
      }),
    );
  const mirrors = (await Promise.all(fetching)).flat();
  const usable = new Map([
    [
      join(dir, ENGINE_LOCK),
      {
        content: withLocked(
          lock,
          engine.name,
          mirrors.map(({ pin }) => pin),
        ),
      },
    ],
  ]);

  async function inCopy(copy: Copy): Promise<Plan> {
    const all = merged(changes, usable, withRealPaths(modules, copy.prefix));
    const workdir = await root.prepareWorkdir(copy, all, planning.workspace);
    const data = await resetData(root, workdir);
    // The data folder was just made anew, so any changes to downloaded modules within it have to be applied again.
    if ([...all.keys()].some((path) => isWithin(copy.original(data), path))) await copy.apply(all);
    keepSecrets(sensitiveValues(modules, workdir));

    // These folders have the packages that tfmux made, and the providers that the user's own `init` installed.
    const others = [
      join(workdir.dir, "terraform.d", "plugins"),
      ...[context.out ?? [], filesystemMirrors(workdir.env) ?? []]
        .flat()
        .map((one) => copy.path(resolve(dir, one))),
      join(root.dataDir, "providers"),
    ];
    const pluginDirs = [
      ...mirrors.map((mirror) => mirror.dir),
      ...others.filter(existsSync),
      context.scratch.folder(),
    ];
    const types = [...required].map((address) => address.slice(address.lastIndexOf("/") + 1));
    const env = { ...withoutLogs(types), TF_WORKSPACE: planning.workspace };
    const read = (ran: RunResult): Pick<Plan, "errors" | "warnings"> =>
      diagnosticsOf(modules, planning.addressOf).read(ran, workdir, copy.prefix);
    const common = ["-input=false", "-lock=false", "-no-color", ...workdir.variables];
    const init = ["init", ...common, ...workdir.backend, ...pluginDirs.map((one) => `-plugin-dir=${one}`)];
    const ready = await runEngine(root, workdir, init, { env });
    if (!ready.ok) return failedPlan(read(ready).errors);

    return context.scratch.withHiddenFile(3, async (name, file) => {
      const options = { env: { ...env, ...planning.env?.(workdir) }, files: [file] };
      const planned = await runEngine(
        root,
        workdir,
        ["plan", "-json", `-out=${name}`, ...common, ...workdir.parallelism],
        options,
      );
      const { errors, warnings } = read(planned);
      // The engine saves a failed plan as far as it got, and that part is still worth reading.
      if (!planned.ok && fstatSync(file).size === 0) return { ...failedPlan(errors), warnings };
      const variables = engine.name === "tofu" ? workdir.variables : [];
      const shown = await runEngine(
        root,
        workdir,
        ["show", "-json", "-no-color", ...variables, name],
        options,
      );
      if (!shown.ok) return failedPlan(planned.ok ? read(shown).errors : errors);
      const { secrets, ...plan } = readShownPlan(shown.stdout.toString());
      keepSecrets(secrets());
      return { ...plan, errors, warnings };
    });
  }
  return context.withCopy(inCopy);
}
