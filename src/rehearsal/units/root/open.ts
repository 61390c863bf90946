/** Opens a root or a Terragrunt unit: chooses its engine, reads its modules, and lists its workspaces. */
import { join, resolve } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import { formatAddress, parseSourceAddress } from "../../../install/index.js";
import { NO_CHANGES } from "../../changeset/change-set.js";
import { copyFolder } from "../../changeset/copy.js";
import type { FoundFolder } from "../find.js";
import type { Context } from "../unit.js";
import { type Engine, engineFor } from "./engine.js";
import { lockFileOf } from "./lock.js";
import { type Module, readModules } from "./modules.js";
import { dataName, type RunnableRoot, resetData, runEngine } from "./planner.js";
import { shortAddress } from "./requirements.js";
import { terragruntWorkdir } from "./terragrunt.js";
import { rootWorkdir } from "./workdir.js";
import { type Workspace, workspacesOf } from "./workspaces.js";

/** A root whose modules have been read. It knows nothing of an upgrade yet. */
export interface OpenedRoot extends RunnableRoot {
  readonly found: FoundFolder;
  readonly modules: readonly Module[];
  readonly lockFile: string;
  /** The full address of a provider, as the root's engine reads a source. */
  addressOf(source: string): string;
}

/** Reads a root's modules. Those that are not local are fetched, in a copy. */
export async function openRoot(
  found: FoundFolder,
  context: Context,
  chosen: Engine | undefined,
): Promise<OpenedRoot> {
  const { dir, name, kind } = found;
  const given = kind === "terragrunt" ? process.env.TG_TF_PATH : undefined;
  const engine = chosen ?? (await engineFor(dir, name, given, context.scratch.signal));
  const isTofu = engine.name === "tofu";
  const local = readModules(dir, { isTofu });
  const prepareWorkdir =
    kind === "terragrunt" ? terragruntWorkdir(found, context, engine) : rootWorkdir(found);
  const dataDir = resolve(dir, found.settings.env.TF_DATA_DIR ?? (process.env.TF_DATA_DIR || ".terraform"));
  const addressOf = (source: string): string =>
    formatAddress(
      parseSourceAddress(source.split("/").length === 3 ? source : `${engine.host}/${shortAddress(source)}`),
    );
  const lockFile = lockFileOf(dir);
  const root = { context, dir, engine, prepareWorkdir, dataDir, downloads: "", found, lockFile, addressOf };
  if (kind === "root" && local.missing.length === 0) return { ...root, modules: local.modules };

  return context.withCopy(async (copy) => {
    const workdir = await prepareWorkdir(copy, NO_CHANGES, undefined);
    const isInPlace = dataDir === join(dir, dataName(workdir.env));
    const data = await resetData({ ...root, downloads: isInPlace ? join(dataDir, "modules") : "" }, workdir);
    const fetched = await runEngine(root, workdir, [
      "get",
      "-no-color",
      ...(isTofu ? workdir.variables : []),
    ]);
    if (!fetched.ok)
      throw new TfmuxError(
        "state",
        `Its modules cannot be fetched.\n${fetched.stderr.replaceAll(copy.prefix, "")}`,
      );
    const { modules } = readModules(workdir.dir, { isTofu, dataDir: data, original: workdir.original });
    if (!modules.some(({ address, isDownloaded }) => address && isDownloaded)) return { ...root, modules };
    const downloads = context.scratch.folder();
    await copyFolder(join(data, "modules"), downloads);
    return { ...root, modules, downloads };
  });
}

/** The workspaces that the settings ask for, and the others. */
export async function chooseWorkspaces(
  root: OpenedRoot,
): Promise<{ chosen: Workspace[]; others: Workspace[] }> {
  const { kind, settings } = root.found;
  const all =
    kind === "root"
      ? await workspacesOf(root, root.modules[0] as Module)
      : [{ name: "default", isEmpty: false }];
  const asked = settings.workspaces;
  const chosen = all.filter(({ name }) => kind !== "root" || !asked || asked.includes(name));
  return { chosen, others: all.filter((one) => !chosen.includes(one)) };
}
