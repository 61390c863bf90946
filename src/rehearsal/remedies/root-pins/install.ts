/** What `tfmux install` does for a pinned root, once the releases are in the cache. */
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { installPinRuntime, isPinVersion, type PinPackage, pinPackage } from "../../../packaging/index.js";
import {
  type ChangeSet,
  isFile,
  merged,
  NO_CHANGES,
  namesIn,
  spliced,
  textIn,
  withoutUnchanged,
} from "../../changeset/change-set.js";
import { displayPath, search } from "../../units/find.js";
import { ENGINE_LOCK, withLocked } from "../../units/root/lock.js";
import { isConfiguration, OVERRIDE_FILE } from "../../units/root/modules.js";
import { chooseVersion, overrideNeeds, updateOverrides } from "./configuration/module-constraints.js";
import { type RootManifest, readRootManifest, recordFor, versionsIn } from "./manifest/root-manifest.js";
import { type OpenedRoot, openRoot } from "./open-root.js";
import {
  chdirAdvice,
  mirrorAdvice,
  mirrorIn,
  missingZips,
  packagesOf,
  shareZips,
  staleFiles,
} from "./packages.js";

/** The pinned roots and Terragrunt units at or below a folder. */
export async function pinnedRootsUnder(top: string): Promise<string[]> {
  await loadHcl();
  const dirs = new Set([realpathSync(top), ...search(realpathSync(top)).folders.map(({ dir }) => dir)]);
  return [...dirs].filter((dir) => packagesOf(dir).size > 0);
}

/**
 * Replaces a package's old version with its new one in a root's configuration files and in the engine's lock.
 */
function renamed(base: ChangeSet, dir: string, from: string, to: string): ChangeSet {
  const paths = namesIn(base, dir).flatMap((name) =>
    isConfiguration(name) || name === ENGINE_LOCK ? join(dir, name) : [],
  );
  const pattern = new RegExp(from.replaceAll(".", "\\."), "g");
  return new Map(
    paths.flatMap((path) => {
      const found = [...(textIn(base, path) ?? "").matchAll(pattern)];
      const splices = found.map(({ index }) => ({ start: index, end: index + from.length, text: to }));
      return splices.length > 0 ? [[path, spliced(base, path, splices)]] : [];
    }),
  );
}

/**
 * Returns the packages for a manifest that was edited without a rehearsal, and the changes that make the root
 * use them. Nothing is proven here; the gate still judges each resource when the engine plans.
 */
export async function repackage(
  root: OpenedRoot,
  manifest: RootManifest,
): Promise<{ changes: ChangeSet; packages: PinPackage[] }> {
  const { dir, engine } = root;
  const present = packagesOf(dir);
  const [versions, packages] = [new Map(present), [] as PinPackage[]];
  const lockFile = join(dir, ENGINE_LOCK);
  let changes = NO_CHANGES;
  // A build that tfmux 0.2.0 wrote carries its own manifest, so it is left alone until the next upgrade.
  for (const [address, old] of [...present].filter(([, version]) => isPinVersion(version))) {
    const record = recordFor(manifest, address, [...present.keys()]);
    // The modules of a Terragrunt unit are not read here, so its version keeps the number that was chosen to
    // suit them, and only the digest changes.
    const version = root.isTerragrunt
      ? old.replace(/[0-9a-f]+$/, record.digest)
      : chooseVersion(root, record, versionsIn(manifest, address), old);
    const made = await pinPackage(record, version);
    changes = merged(changes, missingZips(mirrorIn(dir), made), staleFiles(dir, address, version));
    if (version !== old) {
      changes = merged(changes, renamed(changes, dir, old, version));
      const lock = textIn(changes, lockFile);
      const content =
        lock &&
        withLocked(lock, engine.name, [{ address, version, hashes: made.hashes, constraints: version }]);
      if (content) changes = merged(changes, new Map([[lockFile, { content }]]));
    }
    packages.push(made);
    versions.set(address, version);
  }
  // An override file that tfmux 0.2.0 committed may be needless. It is kept unless the packages change too,
  // because `install` must not change a committed file in a fresh clone.
  const overrides = [
    ...updateOverrides(changes, [overrideNeeds(root.modules, versions)], root.others),
  ].filter(([path, file]) => file !== null || root.isDownloaded(dirname(path)) || changes.size > 0);
  return { changes: withoutUnchanged(merged(changes, new Map(overrides))), packages };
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
  options: { readonly manifest: string; readonly frozen?: boolean | undefined; readonly signal: AbortSignal },
): Promise<InstalledRoot> {
  const root = await openRoot(dir, true, options.signal);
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
