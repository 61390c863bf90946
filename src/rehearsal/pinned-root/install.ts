/** What `tfmux install` does for a pinned root, once the releases are in the cache. */
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { TfmuxError } from "../../base/index.js";
import { loadHcl } from "../../hcl/index.js";
import { installPinRuntime } from "../../packaging/index.js";
import { isFile } from "../changeset/change-set.js";
import { readRootManifest } from "../remedies/root-pins/manifest/root-manifest.js";
import { chdirAdvice, mirrorAdvice, packagesOf, shareZips } from "../remedies/root-pins/packages.js";
import { repackage } from "../remedies/root-pins/repackage.js";
import { displayPath, search } from "../units/find.js";
import { OVERRIDE_FILE } from "../units/root/modules.js";
import { openRoot } from "./open.js";

/** The pinned roots and Terragrunt units at or below a folder. */
export async function pinnedRootsUnder(top: string): Promise<string[]> {
  await loadHcl();
  const dirs = new Set([realpathSync(top), ...search(realpathSync(top)).folders.map(({ dir }) => dir)]);
  return [...dirs].filter((dir) => packagesOf(dir).size > 0);
}

/** What `installRoot` did to one root. */
export interface InstalledRoot {
  readonly root: string;
  readonly engine: string;
  /** The files that changed, outside the engine's own data folder. */
  readonly changed: readonly string[];
  /** What to add to the engine's CLI configuration if the engine does not find the packages by itself. */
  readonly advice: string | undefined;
}

/**
 * Prepares a pinned root so that the engine's `init` works. No committed file changes unless the manifest was
 * edited.
 */
export async function installRoot(
  dir: string,
  options: {
    readonly manifest: string;
    readonly frozen?: boolean | undefined;
    readonly offline?: boolean | undefined;
    readonly signal: AbortSignal;
  },
): Promise<InstalledRoot> {
  const root = await openRoot(dir, !options.offline, options.signal);
  const { changes, packages } = await repackage(root, await readRootManifest(dir, options.manifest));
  const own = [...changes.keys()].filter((path) => !root.isDownloaded(dirname(path)));
  // A missing zip or override file, which git may have ignored, is simply written again, even with
  // `--frozen`.
  const stale = own.filter(
    (path) => isFile(path) || !(path.endsWith(".zip") || path.endsWith(OVERRIDE_FILE)),
  );
  if (options.frozen && stale.length > 0)
    throw new TfmuxError(
      "install",
      `The pins of ${displayPath(dir)} do not match its manifest or its modules. Run \`tfmux install\` without --frozen, and commit what it changes.`,
    );
  await installPinRuntime();
  await shareZips(packages);
  await root.write(changes);
  return {
    root: displayPath(dir),
    engine: root.isTerragrunt ? "terragrunt" : root.engine.name,
    changed: own.map(displayPath),
    advice: mirrorAdvice(dir) ?? chdirAdvice(),
  };
}
