/**
 * Copies of the user's files, for engines to plan in. A copy holds each file at its full original path, below a prefix
 * folder, so that any relative path leads to the same file as in the original. Files are copied and not linked, because
 * links change the hashes of archives that a configuration builds.
 */
import { constants, type Dirent, existsSync, lstatSync, readdirSync } from "node:fs";
import { chmod, copyFile, mkdir, readdir, readlink, rm, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { bytesIn, type ChangeSet, isFile, NO_CHANGES } from "./change-set.js";
import type { Scratch } from "./scratch.js";

export interface Copy {
  /** The folder that stands for the root of the file system. */
  readonly prefix: string;
  /** Where a real path lies in the copy. */
  path(real: string): string;
  /** The real path for a path in the copy. */
  original(path: string): string;
  /** Makes the copy hold the original with exactly these changes. */
  apply(changes: ChangeSet): Promise<void>;
}

/**
 * Runs `work` with a copy that nothing else is using. Copies are reused, and a new one is made only if all are busy.
 */
export type WithCopy = <T>(work: (copy: Copy) => Promise<T>) => Promise<T>;

export function isWithin(dir: string, path: string): boolean {
  return path === dir || path.startsWith(dir.endsWith(sep) ? dir : dir + sep);
}

/** The engines' working folders are not copied, since each plan makes its own. */
const LEFT_OUT = /^\.(terraform|terragrunt-cache)$/;
/** These are linked instead of copied: a plan only reads them, and they are large or full of secrets. */
const LINKED = /^\.git$|\.(tfstate|tfvars)(\.|$)(?!d$)/;

/** Copies a folder. `relink` gives the target that each symbolic link gets in the copy. */
export async function copyFolder(
  from: string,
  to: string,
  relink: (target: string, link: string) => string = (target) => target,
): Promise<void> {
  await mkdir(to, { recursive: true });
  async function copyEntry(entry: Dirent): Promise<void> {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    // If tfmux's cache lies within the repository, it holds this very copy, and must not be copied into itself.
    if (LEFT_OUT.test(entry.name) || isWithin(source, to)) return;
    if (LINKED.test(entry.name)) await symlink(source, target);
    else if (entry.isSymbolicLink()) await symlink(relink(await readlink(source), source), target);
    else if (entry.isDirectory()) await copyFolder(source, target, relink);
    else if (entry.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
  }
  const unlessUnreadable = (error: NodeJS.ErrnoException): void => {
    // An unreadable file is left out. If a plan needs it, the plan fails and names it.
    if (error.code !== "EACCES" && error.code !== "ENOENT") throw error;
  };
  const entries = await readdir(from, { withFileTypes: true });
  await Promise.all(entries.map((entry) => copyEntry(entry).catch(unlessUnreadable)));
}

async function createCopy(prefix: string, tops: readonly string[]): Promise<Copy> {
  const path = (real: string): string => join(prefix, relative(parse(real).root, real));
  const isCopied = (real: string): boolean => tops.some((top) => isWithin(top, real));

  /**
   * Makes a folder writable in the copy. Outside the copied folders, the copy has only links to the original. This
   * replaces such a link by a real folder that holds a link to each of the original's entries.
   */
  async function open(dir: string): Promise<void> {
    const isTop = dirname(dir) === dir;
    if (!isTop) await open(dirname(dir));
    const present = lstatSync(path(dir), { throwIfNoEntry: false });
    if (present?.isDirectory() && !(isTop && readdirSync(prefix).length === 0)) return;
    if (!isTop) await rm(path(dir), { force: true });
    await mkdir(path(dir), { recursive: true });
    const names = isCopied(dir) ? [] : await readdir(dir).catch(() => []);
    await Promise.all(names.map((name) => symlink(join(dir, name), path(join(dir, name)))));
  }

  for (const top of tops) {
    await open(dirname(top));
    await rm(path(top), { force: true });
    await copyFolder(top, path(top), (target) =>
      isAbsolute(target) && parse(target).root === parse(top).root ? path(target) : target,
    );
  }

  let applied = NO_CHANGES;
  async function put(real: string, changes: ChangeSet): Promise<void> {
    const bytes = bytesIn(changes, real);
    if (!bytes && !existsSync(path(real))) return;
    await open(dirname(real));
    await rm(path(real), { force: true });
    if (!bytes) return;
    if (!changes.has(real) && LINKED.test(real)) return symlink(real, path(real));
    await writeFile(path(real), bytes);
    const mode = changes.get(real)?.executable ? 0o755 : isFile(real) ? (await stat(real)).mode : 0o644;
    await chmod(path(real), mode);
  }
  return {
    prefix,
    path,
    original: (copied) => (isWithin(prefix, copied) ? resolve(sep, relative(prefix, copied)) : copied),
    async apply(changes) {
      const touched = new Set([...applied.keys(), ...changes.keys()]);
      applied = changes;
      for (const real of touched) await put(real, changes);
    },
  };
}

/** Makes the pool of copies. `folders` are copied whole, and everything around them is reachable through links. */
export function createCopies(scratch: Scratch, folders: readonly string[]): WithCopy {
  const unique = [...new Set(folders)];
  const tops = unique.filter((dir) => !unique.some((other) => other !== dir && isWithin(other, dir)));
  const idle: Copy[] = [];
  return async (work) => {
    const copy = idle.pop() ?? (await createCopy(scratch.folder(), tops));
    try {
      return await work(copy);
    } finally {
      idle.push(copy);
    }
  };
}
