import { existsSync, realpathSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, TfmuxError } from "../../base/index.js";

const EXACT = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

/** Runs `work`. If it fails or is cancelled, these files and folders are put back as they were, or removed if new. */
export async function allOrNothing<T>(
  paths: readonly string[],
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const backups = await mkdtemp(join(tmpdir(), "tfmux-undo-"));
  const kept = paths.map((path, index) =>
    existsSync(path) ? { path: realpathSync(path), copy: join(backups, String(index)) } : { path },
  );
  let isRestored = true;
  try {
    for (const { path, copy } of kept) if (copy) await cp(path, copy, EXACT);
    try {
      const result = await work();
      signal?.throwIfAborted();
      return result;
    } catch (error) {
      isRestored = false;
      for (const { path, copy } of kept) {
        await rm(path, { recursive: true, force: true });
        if (copy) await cp(copy, path, EXACT);
      }
      isRestored = true;
      throw error;
    }
  } catch (cause) {
    const fate = isRestored ? "Nothing was changed." : `The earlier files are in ${backups}.`;
    const code = cause instanceof TfmuxError ? cause.code : "install";
    throw new TfmuxError(code, `${messageOf(cause)}\n${fate}`, { cause });
  } finally {
    if (isRestored) await rm(backups, { recursive: true, force: true });
  }
}
