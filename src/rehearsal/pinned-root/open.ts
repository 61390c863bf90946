/** Opens a root in its real folder, for the commands that change its files without a rehearsal. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { lazy, TfmuxError } from "../../base/index.js";
import { run } from "../../base/run.js";
import { loadHcl } from "../../hcl/index.js";
import type { ChangeSet } from "../changeset/change-set.js";
import { writeChanges } from "../changeset/write.js";
import { withGitExceptions } from "../remedies/root-pins/gitignore.js";
import type { RootOnDisk } from "../remedies/root-pins/repackage.js";
import { displayPath, enclosingFolder } from "../units/find.js";
import { repositoryOf } from "../units/git.js";
import { engineFor } from "../units/root/engine.js";
import { readModules } from "../units/root/modules.js";
import { rootsUnder } from "../units/scanned-roots.js";

export interface OpenedRoot extends RootOnDisk {
  write(changes: ChangeSet): Promise<void>;
}

/**
 * Reads a root's modules. With `fetch`, the engine first downloads those that are missing. No modules are
 * read for a Terragrunt unit, since Terragrunt keeps them in its own cache.
 */
export async function openRoot(dir: string, fetch: boolean, signal: AbortSignal): Promise<OpenedRoot> {
  await loadHcl();
  const isTerragrunt = existsSync(join(dir, "terragrunt.hcl"));
  // If the files do not show which engine the root uses, no engine has installed anything in it yet. Either
  // engine then reads it the same way.
  const engine = await engineFor(dir, displayPath(dir), undefined, signal).catch(() =>
    engineFor(dir, "", "tofu", signal),
  );
  const isTofu = engine.name === "tofu";
  if (fetch && !isTerragrunt && readModules(dir, { isTofu }).missing.length > 0) {
    const fetched = await run(engine.command, ["get", "-no-color"], { cwd: dir, signal });
    if (!fetched.ok)
      throw new TfmuxError(
        "state",
        `The modules of ${displayPath(dir)} cannot be fetched.\n${fetched.stderr}`,
      );
  }
  const dataDir = resolve(dir, process.env.TF_DATA_DIR || ".terraform");
  const { modules, missing } = isTerragrunt
    ? { modules: [], missing: [] }
    : readModules(dir, { isTofu, dataDir });
  if (missing[0])
    throw new TfmuxError(
      "state",
      `In ${displayPath(dir)}, ${missing[0]} is not installed. Run \`${engine.name} get\` there first.`,
    );
  const isDownloaded = (at: string): boolean =>
    modules.some((module) => module.isDownloaded && module.dir === at);
  return {
    dir,
    engine,
    modules,
    isTerragrunt,
    isDownloaded,
    others: lazy(() =>
      rootsUnder([enclosingFolder({ kind: "root", dir })]).filter((other) => other.dir !== dir),
    ),
    write: async (changes) =>
      writeChanges(repositoryOf(dir) ?? dir, await withGitExceptions(changes, isDownloaded, signal), signal),
  };
}
