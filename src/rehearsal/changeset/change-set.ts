/** A change set is every file that an upgrade would write, held in memory. */
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { TfmuxError } from "../../base/index.js";
import { applySplices, type Splice } from "../../hcl/index.js";

export interface NewFile {
  readonly content: string | Uint8Array;
  /** If this is not set, a file that exists keeps its mode. */
  readonly executable?: boolean | undefined;
}

/** The new content of each file, by its absolute path with links resolved. Null deletes the file. */
export type ChangeSet = ReadonlyMap<string, NewFile | null>;

export const NO_CHANGES: ChangeSet = new Map();

/** Combines change sets. Where several have the same file, the last one wins. */
export const merged = (...sets: readonly ChangeSet[]): ChangeSet => new Map(sets.flatMap((set) => [...set]));

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

/** A file's path with links resolved, as a change set names it. The file need not exist. */
export const realPathOf = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** A file's bytes once the changes are made. */
export function bytesIn(changes: ChangeSet, path: string): Buffer | undefined {
  const changed = changes.get(path);
  if (changed === undefined) return isFile(path) ? readFileSync(path) : undefined;
  return changed ? Buffer.from(changed.content) : undefined;
}

/** A file's text once the changes are made. It keeps its byte order mark, so that it can be written back. */
export const textIn = (changes: ChangeSet, path: string): string | undefined =>
  bytesIn(changes, path)?.toString();

/** The names of the entries in a folder, including the files that the changes add to it. */
export function namesIn(changes: ChangeSet, dir: string): string[] {
  const present = statSync(dir, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(dir) : [];
  const added = [...changes.keys()].filter((path) => dirname(path) === dir).map((path) => basename(path));
  return [...new Set([...present, ...added])].sort();
}

/** A file with some ranges replaced. Every other byte stays. */
export function spliced(changes: ChangeSet, path: string, splices: readonly Splice[]): NewFile {
  const bytes = bytesIn(changes, path) ?? Buffer.alloc(0);
  if (isUtf8(bytes)) return { content: applySplices(bytes.toString(), splices) };
  throw new TfmuxError("config", `Cannot change ${path}: it is not UTF-8 text. Save it as UTF-8.`);
}

/** The change set without the entries that would leave a file as it is. */
export function withoutUnchanged(changes: ChangeSet): ChangeSet {
  const isIdle = (path: string): boolean => {
    const [before, after] = [bytesIn(NO_CHANGES, path), bytesIn(changes, path)];
    return before && after ? before.equals(after) : before === after;
  };
  return new Map([...changes].filter(([path]) => !isIdle(path)));
}

/** A digest that is equal for equal change sets, and differs otherwise. */
export function digestOf(changes: ChangeSet): string {
  const hash = createHash("sha256");
  for (const path of [...changes.keys()].sort()) {
    const file = changes.get(path);
    hash.update(JSON.stringify([path, file?.content.length, file?.executable])).update(file?.content ?? "");
  }
  return hash.digest("hex");
}
