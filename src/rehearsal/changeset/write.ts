/**
 * Writes a change set, all or nothing. The earlier files are kept in a journal until the last one is written, so that
 * after SIGKILL or a power cut the next run can put them back.
 */
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { cp, mkdir, rm, rmdir } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { isRunning, messageOf, sha256, TfmuxError } from "../../base/index.js";
import { bytesIn, type ChangeSet, NO_CHANGES, realPathOf } from "./change-set.js";

const JOURNAL = ".tfmux-undo";
const INDEX = "files.json";

/** A step that runs once the change set is written, such as generating an SDK. If it fails, everything is undone. */
export interface PostWriteStep {
  /** The files and folders that it may change. */
  readonly paths: readonly string[];
  run(): Promise<void>;
}

const Index = z.object({
  pid: z.number(),
  /** `digests` are the file's digests before and after the write. A path that a post-write step changes has none. */
  entries: z.array(z.object({ path: z.string(), digests: z.array(z.string()).optional() })),
});
type Entries = z.infer<typeof Index>["entries"];

const digestIn = (changes: ChangeSet, path: string): string => {
  const bytes = bytesIn(changes, path);
  return bytes ? sha256(bytes) : "absent";
};

const EXACT = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

/** Removes a file, and the folders that this leaves empty. */
async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true });
  for (let dir = dirname(path); existsSync(dir) && readdirSync(dir).length === 0; dir = dirname(dir))
    await rmdir(dir);
}

/** Deletes a journal. Its index is deleted first, since a journal with no index means that there is nothing to undo. */
async function discard(journal: string): Promise<void> {
  await rm(join(journal, INDEX), { force: true });
  await rm(journal, { recursive: true, force: true });
}

async function undo(journal: string, entries: Entries): Promise<void> {
  for (const [index, { path, digests }] of entries.entries()) {
    const [file, kept] = [resolve(journal, path), join(journal, String(index))];
    const entry = lstatSync(kept, { throwIfNoEntry: false });
    if (!entry) await remove(file);
    else if (digests && entry.isFile()) {
      await mkdir(dirname(file), { recursive: true });
      await writeFileAtomic(file, readFileSync(kept));
    } else {
      await rm(file, { recursive: true, force: true });
      await cp(kept, file, EXACT);
    }
  }
  await discard(journal);
}

/** Undoes the half-finished write of a killed run in this folder or above it. Returns the files that it restored. */
export async function recover(dir: string): Promise<string[]> {
  const journal = join(dir, JOURNAL);
  if (!existsSync(journal)) return dirname(dir) === dir ? [] : recover(dirname(dir));
  if (!existsSync(join(journal, INDEX))) return discard(journal).then(() => []);
  const { pid, entries } = Index.parse(JSON.parse(readFileSync(join(journal, INDEX), "utf8")));
  if (pid !== process.pid && isRunning(pid))
    throw new TfmuxError(
      "usage",
      `Another tfmux, process ${pid}, is writing these files. Wait for it to end.`,
    );
  const files = entries.map(({ path }) => resolve(journal, path));
  const edited = files.filter(
    (file, index) => entries[index]?.digests?.includes(digestIn(NO_CHANGES, file)) === false,
  );
  if (edited.length > 0)
    throw new TfmuxError(
      "usage",
      `An earlier run was killed while it wrote ${files.join(", ")}, and ${edited.join(", ")} has been edited since. Restore those files from version control, and delete ${journal}.`,
    );
  await undo(journal, entries);
  return files;
}

/** Fails if one of the files was saved after the time `readAt`, since overwriting it would lose the user's edit. */
export function refuseIfEdited(changes: ChangeSet, readAt: number): void {
  const edited = [...changes.keys()].filter((path) => {
    const saved = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    // A time in the future comes from another machine's clock.
    return saved > readAt && saved <= Date.now();
  });
  if (edited.length > 0)
    throw new TfmuxError(
      "usage",
      `${edited.join(", ")} changed during the rehearsal. Nothing was written. Run this again.`,
    );
}

/**
 * Writes the changes and runs the steps. The journal goes into `top`, which should be the top of the repository, so
 * that a later run in any folder below it finds the journal.
 */
export async function writeChanges(
  top: string,
  changes: ChangeSet,
  signal: AbortSignal,
  postWriteSteps: readonly PostWriteStep[] = [],
): Promise<void> {
  const journal = join(top, JOURNAL);
  const entries: Entries = [
    ...[...changes.keys()].map((path) => ({
      path,
      digests: [digestIn(NO_CHANGES, path), digestIn(changes, path)],
    })),
    ...postWriteSteps.flatMap(({ paths }) =>
      paths.filter((path) => !changes.has(path)).map((path) => ({ path })),
    ),
    // A write goes through a link, so the journal must keep the file that the link leads to.
  ].map((entry) => ({
    ...entry,
    path: relative(journal, changes.get(entry.path) === null ? entry.path : realPathOf(entry.path)),
  }));
  if (entries.length === 0) return;
  await mkdir(journal, { mode: 0o700 });
  let hasBegun = false;
  try {
    for (const [index, { path }] of entries.entries())
      if (existsSync(resolve(journal, path)))
        await cp(resolve(journal, path), join(journal, String(index)), EXACT);
    await writeFileAtomic(join(journal, INDEX), JSON.stringify({ pid: process.pid, entries }));
    hasBegun = true;
    for (const [path, file] of changes) {
      if (!file) await remove(path);
      else {
        await mkdir(dirname(path), { recursive: true });
        await writeFileAtomic(path, Buffer.from(file.content), file.executable ? { mode: 0o755 } : {});
      }
    }
    for (const step of postWriteSteps) await step.run();
    signal.throwIfAborted();
  } catch (cause) {
    await undo(journal, hasBegun ? entries : []);
    const code = cause instanceof TfmuxError ? cause.code : "install";
    throw new TfmuxError(code, `${messageOf(cause)}\nNothing was changed.`, { cause });
  }
  await discard(journal);
}
