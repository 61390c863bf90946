/**
 * Manages the zips of a root's pins in `terraform.d/plugins`, where the engines look for providers by
 * default.
 */
import { readdirSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { cacheDir } from "../../../base/index.js";
import { filesystemMirrors } from "../../../install/index.js";
import type { PinPackage } from "../../../packaging/index.js";
import {
  type ChangeSet,
  isFile,
  type NewFile,
  NO_CHANGES,
  namesIn,
  textIn,
} from "../../changeset/change-set.js";
import { ENGINE_LOCK, isPinPackage, lockedIn } from "../../units/root/lock.js";

export const mirrorIn = (dir: string): string => join(dir, "terraform.d", "plugins");

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return isFile(path) ? [path] : [];
  return readdirSync(path).flatMap((name) => filesAt(join(path, name)));
}

/**
 * The version of each tfmux package that a root locks, by address. If the root has no lock, as when git
 * ignores it, the names of its zips are read instead.
 */
export function packagesOf(dir: string, changes: ChangeSet = NO_CHANGES): Map<string, string> {
  const lockFile = join(dir, ENGINE_LOCK);
  const lock = textIn(changes, lockFile);
  if (lock !== undefined)
    return new Map(
      lockedIn(lock, lockFile).flatMap(({ address, version }) =>
        isPinPackage(version) ? [[address, version]] : [],
      ),
    );
  const found = filesAt(mirrorIn(dir)).map((file) =>
    /^(.+)\/[^/_]+_([^/_]+-tfmux\.h[0-9a-f]+)_\w+\.zip$/.exec(
      relative(mirrorIn(dir), file).replaceAll(sep, "/"),
    ),
  );
  return new Map(found.flatMap((match) => (match ? [[match[1] ?? "", match[2] ?? ""]] : [])));
}

/**
 * The zips of a package that a mirror lacks. An existing zip is not rewritten, since another version of zlib
 * may compress the same files to other bytes.
 */
export function missingZips(mirror: string, { zips }: PinPackage): ChangeSet {
  const all = [...zips].map(([path, content]): [string, NewFile] => [join(mirror, path), { content }]);
  return new Map(all.filter(([path]) => !isFile(path)));
}

/**
 * Deletes a root's tfmux packages for an address, except that of `version`, and also the build whose version
 * is `build`. Any package that stayed in the folder would stop the engine from asking the registry for that
 * provider.
 */
export function staleFiles(
  dir: string,
  address: string,
  version: string | undefined,
  build?: string,
): ChangeSet {
  const folder = join(mirrorIn(dir), address);
  const isStale = (name: string): boolean =>
    (name === build || isPinPackage(name)) && !(version && name.includes(`_${version}_`));
  const names = namesIn(NO_CHANGES, folder).filter(isStale);
  return new Map(names.flatMap((name) => filesAt(join(folder, name))).map((file) => [file, null]));
}

/**
 * A filesystem mirror in tfmux's cache, which holds the packages of every root that was pinned or installed
 * on this machine.
 */
const sharedMirror = (): string => join(cacheDir(), "pins");

/** Copies packages into the mirror in the cache. */
export async function shareZips(packages: readonly PinPackage[]): Promise<void> {
  for (const [path, file] of packages.flatMap((one) => [...missingZips(sharedMirror(), one)])) {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, Buffer.from(file?.content ?? ""));
  }
}

const mirrorLine = (): string => `filesystem_mirror { path = ${JSON.stringify(sharedMirror())} }`;

/** Advice for a user whose `provider_installation` block lists no mirror that has this root's packages. */
export function mirrorAdvice(dir: string, out?: string): string | undefined {
  const mirrors = filesystemMirrors(process.env);
  if (!mirrors || [mirrorIn(dir), sharedMirror(), out].some((one) => one && mirrors.includes(one)))
    return undefined;
  return `Your CLI configuration has a provider_installation block, so the engine does not look in terraform.d/plugins. Add this line to that block: ${mirrorLine()}`;
}

/** Advice for `-chdir`, under which the engine does not look in the root's own `terraform.d/plugins`. */
export function chdirAdvice(): string | undefined {
  if (filesystemMirrors(process.env)) return undefined;
  return `With -chdir, the engine does not look in terraform.d/plugins. Add this to its CLI configuration in that case:\nprovider_installation {\n  ${mirrorLine()}\n  direct {}\n}`;
}
