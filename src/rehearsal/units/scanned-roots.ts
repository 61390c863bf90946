/**
 * Scans a repository for all its roots, rehearsed or not, since a change to a shared module affects each root that
 * calls it.
 */
import { basename, dirname, join } from "node:path";
import type { LockEntry } from "../../install/index.js";
import { NO_CHANGES, textIn } from "../changeset/change-set.js";
import { localModules, search, terragruntSource } from "./find.js";
import { ENGINE_LOCK, lockedIn } from "./root/lock.js";
import type { Module } from "./root/modules.js";

/** What a root's files say about it. No engine is run to find this out. */
export interface ScannedRoot {
  readonly dir: string;
  readonly modules: readonly Module[];
  readonly locked: readonly LockEntry[];
  /** Whether a file is, or may be, a part of one of its modules. */
  uses(path: string): boolean;
}

/** Every root and Terragrunt unit below these folders. */
export function rootsUnder(tops: readonly string[]): ScannedRoot[] {
  const found = [...new Set(tops)].map(search);
  const folders = found.flatMap((one) => one.folders).filter(({ kind }) => kind !== "pulumi");
  return [...new Map(folders.map((one) => [one.dir, one])).values()].map(({ kind, dir }) => {
    const [modules, lock] = [localModules(dir), join(dir, ENGINE_LOCK)];
    const [paths, dirs] = [
      modules.flatMap(({ files }) => files.map(({ path }) => path)),
      modules.map((one) => one.dir),
    ];
    const own = new Set([...paths, ...dirs]);
    // Only Terragrunt can evaluate a unit's `source`. So a file counts as the unit's if it lies in no other root, and
    // the source may name its folder.
    const mayBeSource = (path: string): boolean =>
      kind === "terragrunt" &&
      !folders.some((other) => other.dir === dirname(path)) &&
      (terragruntSource(dir)?.includes(basename(dirname(path))) ?? true);
    return {
      dir,
      modules,
      locked: lockedIn(textIn(NO_CHANGES, lock), lock),
      uses: (path) => own.has(path) || own.has(dirname(path)) || mayBeSource(path),
    };
  });
}
