import { mkdir, mkdtemp, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { isRunning, sha256 } from "../base/index.js";
import { namesIn } from "./files.js";

const STALE_LOCK_MS = 5000;
const ABANDONED_MS = 24 * 3600_000;

/**
 * Runs `work` with a scratch folder inside `dir`, one process at a time. The lock only saves repeated downloads:
 * results are published by rename, so losing it to a suspended or killed process harms nothing.
 */
export async function withStaging<T>(
  dir: string,
  signal: AbortSignal | undefined,
  work: (staging: string) => Promise<T>,
): Promise<T> {
  await mkdir(dir, { recursive: true });
  const release = await acquire(dir, signal);
  try {
    const prefix = `.staging-${sha256(hostname()).slice(0, 8)}-`;
    await removeAbandoned(dir, prefix);
    const staging = await mkdtemp(join(dir, `${prefix}${process.pid}-`));
    return await work(staging).finally(() => rm(staging, { recursive: true, force: true }));
  } finally {
    await release().catch(() => {});
  }
}

async function acquire(dir: string, signal: AbortSignal | undefined): Promise<() => Promise<void>> {
  for (;;) {
    try {
      return await lock(dir, {
        lockfilePath: join(dir, ".lock"),
        stale: STALE_LOCK_MS,
        update: 1000,
        onCompromised() {},
      });
    } catch (error) {
      // ENOENT: another waiter took the same stale lock away first.
      if (!["ELOCKED", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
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
