/** Proposes new packages for a pinned root whose manifest was changed outside `tfmux upgrade`. */
import { dirname, join } from "node:path";
import { isPinVersion, type PinPackage, pinPackage } from "../../../packaging/index.js";
import {
  type ChangeSet,
  merged,
  NO_CHANGES,
  namesIn,
  spliced,
  textIn,
  withoutUnchanged,
} from "../../changeset/change-set.js";
import type { Engine } from "../../units/root/engine.js";
import { ENGINE_LOCK, withLocked } from "../../units/root/lock.js";
import { isConfiguration } from "../../units/root/modules.js";
import {
  chooseVersion,
  overrideNeeds,
  type RootAmongOthers,
  updateOverrides,
} from "./configuration/module-constraints.js";
import { type RootManifest, recordFor, versionsIn } from "./manifest/root-manifest.js";
import { mirrorIn, missingZips, packagesOf, staleFiles } from "./packages.js";

/** A root as it is in its real folder. */
export interface RootOnDisk extends RootAmongOthers {
  readonly dir: string;
  readonly engine: Engine;
  /** Whether a folder belongs to a downloaded module. */
  isDownloaded(dir: string): boolean;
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
  root: RootOnDisk,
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
