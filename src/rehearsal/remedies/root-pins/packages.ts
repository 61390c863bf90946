/** The packages of a root's pins, in the folder where engines look without being told. */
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

/** By address, the version of each package of tfmux's that a root locks. Where git has no lock, its zips tell. */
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

/** The zips that a mirror lacks. One that it has stays, since another zlib may pack the same files as other bytes. */
export function missingZips(mirror: string, { zips }: PinPackage): ChangeSet {
  const all = [...zips].map(([path, content]): [string, NewFile] => [join(mirror, path), { content }]);
  return new Map(all.filter(([path]) => !isFile(path)));
}

/** Deletes a root's other packages and builds of tfmux's for an address, and the one of version `build`. One that stayed would hide the registry. */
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

/** A mirror in the cache with the packages of every root that was pinned or installed here. */
const sharedMirror = (): string => join(cacheDir(), "pins");

export async function shareZips(packages: readonly PinPackage[]): Promise<void> {
  for (const [path, file] of packages.flatMap((one) => [...missingZips(sharedMirror(), one)])) {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, Buffer.from(file?.content ?? ""));
  }
}

/** What a CLI configuration needs whose engine does not look in a root's own folder. */
export const mirrorBlock = (): string => `filesystem_mirror { path = ${JSON.stringify(sharedMirror())} }`;

/** What to add to a `provider_installation` block that leads to none of a root's packages. */
export function mirrorAdvice(dir: string, out?: string): string | undefined {
  const mirrors = filesystemMirrors(process.env);
  if (!mirrors || [mirrorIn(dir), sharedMirror(), out].some((one) => one && mirrors.includes(one)))
    return undefined;
  return `Your CLI configuration has a provider_installation block, so the engine does not look in terraform.d/plugins. Add this line to that block: ${mirrorBlock()}`;
}
