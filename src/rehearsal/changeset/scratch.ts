/** The private folder of one rehearsal, and the programs that it runs. Neither outlives tfmux, however that ends. */
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir } from "../../base/index.js";
import { type Ran, type RunOptions, run } from "../../base/run.js";

export interface Scratch {
  readonly dir: string;
  readonly signal: AbortSignal;
  /** A new, empty folder within it. */
  folder(): string;
  run(command: string, args: readonly string[], options: Omit<RunOptions, "signal" | "watch">): Promise<Ran>;
  close(): Promise<void>;
}

/** It reads until tfmux closes the pipe, by choice or by dying. The last line names the process groups to kill. */
const WATCHDOG =
  'while read -r line; do groups=$line; done; for group in $groups; do kill -KILL "-$group"; done; rm -rf "$0"';

/** It lies in the cache, since providers are started from it, and TMPDIR may not allow that. */
export function openScratch(signal: AbortSignal): Scratch {
  const parent = join(cacheDir(), "rehearsals");
  mkdirSync(parent, { recursive: true });
  const dir = realpathSync(mkdtempSync(join(parent, "r")));
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, dir], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: parent,
  });
  // A system with no shell still cleans up after any end but SIGKILL.
  watchdog.on("error", () => {}).unref();
  watchdog.stdin.on("error", () => {});
  const groups = new Set<number>();
  const tell = (): void => void watchdog.stdin.write(`${[...groups].join(" ")}\n`);
  function watch(group: number): () => void {
    groups.add(group);
    tell();
    return () => {
      groups.delete(group);
      tell();
    };
  }
  return {
    dir,
    signal,
    folder: () => mkdtempSync(join(dir, "f")),
    run: (command, args, options) => run(command, args, { ...options, signal, watch }),
    async close() {
      await rm(dir, { recursive: true, force: true, maxRetries: 3 }).finally(() => watchdog.stdin.end());
    },
  };
}
