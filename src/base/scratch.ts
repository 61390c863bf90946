import { mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { onExit } from "signal-exit";

/** Runs `work` in a new folder whose path starts with `prefix`. The folder is removed afterwards, also on Ctrl-C. */
export async function withScratch<T>(prefix: string, work: (dir: string) => Promise<T>): Promise<T> {
  const options = { recursive: true, force: true, maxRetries: 3 };
  let dir: string | undefined;
  const forget = onExit(() => void (dir && rmSync(dir, options)));
  try {
    dir = mkdtempSync(prefix);
    return await work(dir);
  } finally {
    if (dir) await rm(dir, options);
    forget();
  }
}
