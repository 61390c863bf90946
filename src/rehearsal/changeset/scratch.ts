/** The private folder of one rehearsal, and the programs that it runs. Neither outlives tfmux, however that ends. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir } from "../../base/index.js";
import { type RunOptions, type RunResult, run } from "../../base/run.js";

export interface Scratch {
  readonly dir: string;
  readonly signal: AbortSignal;
  /** A new, empty folder within it. */
  folder(): string;
  run(
    command: string,
    args: readonly string[],
    options: Omit<RunOptions, "signal" | "watch">,
  ): Promise<RunResult>;
  /** Has a process group killed if tfmux is, until the function that this gives is called. */
  watch(group: number): () => void;
  /** Runs `work` with a file that has no name on disk, for a program to get as this descriptor. */
  withHiddenFile<T>(descriptor: number, work: (name: string, file: number) => Promise<T>): Promise<T>;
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
    watch,
    async withHiddenFile(descriptor, work) {
      // Windows cannot open a file by its descriptor, so there it has a name in this private folder.
      const [path, isNamed] = [join(dir, randomUUID()), process.platform === "win32"];
      const file = openSync(path, "w+", 0o600);
      if (!isNamed) rmSync(path);
      try {
        return await work(isNamed ? path : `/dev/fd/${descriptor}`, file);
      } finally {
        closeSync(file);
        rmSync(path, { force: true });
      }
    },
    async close() {
      await rm(dir, { recursive: true, force: true, maxRetries: 3 }).finally(() => watchdog.stdin.end());
    },
  };
}
