/** Lists a root's workspaces and reads their states, through the root's backend. */
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import type { RunResult } from "../../../base/run.js";
import { listedWorkspaces } from "../../../inventory/index.js";
import { keepSecrets } from "../../../secrets/index.js";
import { NO_CHANGES, namesIn, textIn } from "../../changeset/change-set.js";
import { ENGINE_LOCK } from "./lock.js";
import { isConfiguration, type Module, type SourceFile, settingsIn } from "./modules.js";
import { type RunnableRoot, resetData, runEngine } from "./planner.js";
import { sensitiveValues } from "./sensitive.js";
import type { Workdir } from "./workdir.js";

export interface Workspace {
  readonly name: string;
  /** Whether the workspace is known to have no resources. That is only looked up if the root has several workspaces. */
  readonly isEmpty: boolean;
}

/**
 * Strips a file down to what the backend may need, so that the engine can open the state without any module or
 * provider.
 */
function backendOnly({ text, isJson, body }: SourceFile): string {
  const textOf = ({ start, end }: { start: number; end: number }): string => text.slice(start, end);
  const isKept = (name: string): boolean => ["variable", "locals"].includes(name);
  const isSetting = (name: string): boolean => ["backend", "cloud", "encryption"].includes(name);
  const settings = body.blocks("terraform").map(({ body: own }) =>
    isJson
      ? `{${own
          .attributes()
          .filter(({ name }) => isSetting(name))
          .map(textOf)}}`
      : `terraform {\n${own
          .blocks()
          .filter(({ type }) => isSetting(type))
          .map(textOf)
          .join("\n")}\n}`,
  );
  if (isJson)
    return `{${[
      ...body
        .attributes()
        .filter(({ name }) => isKept(name))
        .map(textOf),
      `"terraform": [${settings}]`,
    ]}}`;
  return `${[
    ...body
      .blocks()
      .filter(({ type }) => isKept(type))
      .map(textOf),
    ...settings,
  ].join("\n")}\n`;
}

/** An initialised backend, with the result of its `init`. */
interface Backend {
  readonly init: RunResult;
  readonly prefix: string;
  run(args: readonly string[], workspace?: string): Promise<RunResult>;
}

function withBackend<T>(
  root: RunnableRoot,
  module: Module,
  isTerragrunt: boolean,
  work: (backend: Backend) => Promise<T>,
): Promise<T> {
  return root.context.withCopy(async (copy) => {
    const files = namesIn(NO_CHANGES, root.dir).filter(
      (name) => isConfiguration(name) || name === ENGINE_LOCK,
    );
    const changes = new Map([
      ...files.map((name) => [join(root.dir, name), null] as const),
      ...module.files.map(
        (file) => [join(root.dir, basename(file.path)), { content: backendOnly(file) }] as const,
      ),
    ]);
    const workdir = await root.prepareWorkdir(copy, isTerragrunt ? NO_CHANGES : changes, undefined);
    if (isTerragrunt) await rm(join(workdir.dir, ENGINE_LOCK), { force: true });
    const data = await resetData(isTerragrunt ? root : { ...root, downloads: "" }, workdir);
    const selected = textIn(NO_CHANGES, join(root.dataDir, "environment"));
    if (selected) await writeFile(join(data, "environment"), selected);
    keepSecrets(sensitiveValues([module], workdir));

    // Only OpenTofu, whose backend and encryption may use variables, takes them with every command.
    const variablesOf = ({ variables }: Workdir): readonly string[] =>
      root.engine.name === "tofu" ? variables : [];
    // This `init` may fail, at the providers that the state needs or at the choice of a workspace. The backend is ready
    // by then.
    const args = ["-input=false", "-lock=false", "-no-color", `-plugin-dir=${root.context.scratch.folder()}`];
    const init = await runEngine(root, workdir, [
      "init",
      ...args,
      ...workdir.backend,
      ...variablesOf(workdir),
    ]);
    const run: Backend["run"] = (command, name) =>
      runEngine(root, workdir, [...command, ...variablesOf(workdir)], {
        env: name ? { TF_WORKSPACE: name } : {},
      });
    return work({ init, run, prefix: copy.prefix });
  });
}

/** The raw states of some workspaces. */
export function statesOf(
  root: RunnableRoot,
  module: Module,
  isTerragrunt: boolean,
  workspaces: readonly Workspace[],
): Promise<string[]> {
  return withBackend(root, module, isTerragrunt, async ({ run, prefix }) => {
    const states: string[] = [];
    for (const { name } of workspaces) {
      const { ok, stdout, stderr } = await run(["state", "pull"], name);
      if (!ok) throw new TfmuxError("state", `Its state cannot be read.\n${stderr.replaceAll(prefix, "")}`);
      states.push(stdout.toString());
    }
    return states;
  });
}

export async function workspacesOf(root: RunnableRoot, module: Module): Promise<Workspace[]> {
  const hasBackend = settingsIn(module, "backend", 1).length + settingsIn(module, "cloud").length > 0;
  if (!hasBackend && !existsSync(join(root.dir, "terraform.tfstate.d")))
    return [{ name: "default", isEmpty: false }];

  return withBackend(root, module, false, async ({ init, run, prefix }) => {
    const listed = await run(["workspace", "list", "-no-color"]);
    const names = listedWorkspaces(listed);
    if (!names)
      throw new TfmuxError(
        "state",
        `Its backend cannot be opened. If it needs settings, give them as backendConfig in tfmux.units.yaml.\n${(init.stderr || listed.stderr).replaceAll(prefix, "")}`,
      );
    if (names.length === 0)
      throw new TfmuxError("state", "Its backend has no workspace, so nothing is deployed there.");

    const workspaces: Workspace[] = [];
    for (const name of names) {
      const state = names.length > 1 ? await run(["state", "pull"], name) : undefined;
      workspaces.push({
        name,
        isEmpty: state?.ok === true && !/"mode":\s*"managed"/.test(state.stdout.toString()),
      });
    }
    return workspaces;
  });
}
