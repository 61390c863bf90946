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
  /** Makes a new, empty folder within `dir`. */
  folder(): string;
  run(
    command: string,
    args: readonly string[],
    options: Omit<RunOptions, "signal" | "watch">,
  ): Promise<RunResult>;
  /** Arranges for a process group to be killed if tfmux dies. Call the returned function once the group has ended. */
  watch(group: number): () => void;
  /**
   * Runs `work` with an open file that has no name on disk, for output that holds secrets. `work` passes the file to a
   * program as the given descriptor, and `name` is the path by which that program can open it.
   */
  withHiddenFile<T>(descriptor: number, work: (name: string, file: number) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/**
 * A shell script that cleans up after tfmux. It reads lines until the pipe closes, which also happens when tfmux is
 * killed. It then kills the process groups on the last line, and removes the folder.
 */
const WATCHDOG =
  'while read -r line; do groups=$line; done; for group in $groups; do kill -KILL "-$group"; done; rm -rf "$0"';

/**
 * Makes the private folder. It lies in tfmux's cache, because providers are started from it and TMPDIR may be `noexec`.
 */
export function openScratch(signal: AbortSignal): Scratch {
  const parent = join(cacheDir(), "rehearsals");
  mkdirSync(parent, { recursive: true });
  const dir = realpathSync(mkdtempSync(join(parent, "r")));
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, dir], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: parent,
  });
  // On a system with no shell there is no watchdog. `close` still cleans up, unless tfmux gets SIGKILL.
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
