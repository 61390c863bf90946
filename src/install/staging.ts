import { mkdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { isRunning, sha256 } from "../base/index.js";
import { withScratch } from "../base/scratch.js";
import { namesIn } from "./files.js";

const STALE_LOCK_MS = 5000;
const SILENT_WAIT_MS = 2000;
const ABANDONED_MS = 24 * 3600_000;

interface Waiting {
  readonly signal?: AbortSignal | undefined;
  /** Is called when the wait for another process is long enough for a user to notice. */
  readonly warn: (message: string) => void;
}

/**
 * Runs `work` with a scratch folder inside `dir`, one process at a time. A process that is suspended or killed loses
 * the lock, so `work` should publish its results by renaming them.
 */
export async function withStaging<T>(
  dir: string,
  waiting: Waiting,
  work: (staging: string) => Promise<T>,
): Promise<T> {
  await mkdir(dir, { recursive: true });
  const release = await acquire(dir, waiting);
  try {
    const prefix = `.staging-${sha256(hostname()).slice(0, 8)}-`;
    await removeAbandoned(dir, prefix);
    return await withScratch(join(dir, `${prefix}${process.pid}-`), work);
  } finally {
    await release().catch(() => {});
  }
}

async function acquire(dir: string, { signal, warn }: Waiting): Promise<() => Promise<void>> {
  const lockfilePath = join(dir, ".lock");
  let patience = performance.now() + SILENT_WAIT_MS;
  let seen = { date: 0, at: 0 };
  for (;;) {
    try {
      return await lock(dir, {
        lockfilePath,
        stale: STALE_LOCK_MS,
        update: 1000,
        onCompromised() {},
      });
    } catch (error) {
      // ENOENT: another waiter took the same stale lock away first.
      if (!["ELOCKED", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
      const now = performance.now();
      if (now > patience) {
        warn(`Waiting for another tfmux, which holds ${lockfilePath}.`);
        patience = Number.POSITIVE_INFINITY;
      }
      // A lock written by a machine whose clock is ahead never looks old. But a living owner renews the lock's date
      // every second, so an unchanged date shows that it is stale.
      const date = (await stat(lockfilePath).catch(() => undefined))?.mtimeMs ?? 0;
      if (date !== seen.date) seen = { date, at: now };
      else if (date > Date.now() && now - seen.at > STALE_LOCK_MS)
        await rm(lockfilePath, { recursive: true, force: true });
      await mkdir(dir, { recursive: true });
      await sleep(50 + 100 * Math.random(), undefined, { signal });
    }
  }
}

/** Removes what killed installs left: at once if they ran on this machine, else after a day. */
async function removeAbandoned(dir: string, ownPrefix: string): Promise<void> {
  for (const name of namesIn(dir).filter((entry) => entry.startsWith(".staging-"))) {
    const path = join(dir, name);
    const age = await stat(path).then(
      ({ mtimeMs }) => Date.now() - mtimeMs,
      () => 0,
    );
    const dead = name.startsWith(ownPrefix) && !isRunning(Number.parseInt(name.slice(ownPrefix.length), 10));
    if (dead || age > ABANDONED_MS) await rm(path, { recursive: true, force: true });
  }
}
