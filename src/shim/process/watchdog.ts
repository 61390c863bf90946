import { spawn } from "node:child_process";
import { mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Writable } from "node:stream";

/** A private folder for a provider's socket. It is removed when this process ends, even by SIGKILL. */
export interface Watchdog {
  /** Absent on Windows, where plugins use TCP and Node's children end with it. */
  readonly folder?: string;
  /** Has the watchdog also kill this child process when this process ends. */
  watch(pid: number): void;
  /** Has the watchdog also remove this socket. Old providers make theirs outside the folder. */
  watchSocket(path: string): void;
  /** Removes the folder now. The child must have ended, since its number may be given to another. */
  release(): void;
}

/** A socket's path is at most 103 bytes on macOS. This leaves room for the folder's name and the socket's. */
const LONGEST_TMPDIR = 64;

/**
 * A shell script that waits for this process to close the pipe or die. It then kills the process whose ID it read last,
 * and removes the socket whose path it read, and the folder.
 */
const WATCHDOG = [
  "while read -r line; do case $line in /*) socket=$line ;; *) pid=$line ;; esac; done",
  '[ -z "$pid" ] || kill -KILL "$pid"',
  '[ ! -S "$socket" ] || rm -f "$socket"',
  'rm -rf "$0"',
].join("; ");

/** The input of a shell in a session of its own, which sees that input end when this process does. */
function shell(script: string, path: string): Writable {
  const child = spawn("/bin/sh", ["-c", script, path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
  });
  // An image without a shell still runs providers, and cleans up after any end but SIGKILL.
  child.on("error", () => {}).unref();
  return child.stdin.on("error", () => {});
}

/** Has a file removed when this process ends, and its folder with the last such file. The function that it returns removes the file now. */
export function removeAtExit(file: string): () => void {
  const watchdog =
    process.platform === "win32" ? undefined : shell('read -r _; rm -f "$0"; rmdir "$(dirname "$0")"', file);
  return () => {
    watchdog?.end();
    rmSync(file, { force: true });
    try {
      rmdirSync(dirname(file));
    } catch {
      // Another process has a file there, or has just removed the folder.
    }
  };
}

function createFolder(within: string): string {
  const preferred = resolve(within);
  try {
    if (Buffer.byteLength(preferred) <= LONGEST_TMPDIR) return mkdtempSync(join(preferred, "tfmux-"));
  } catch {
    // TMPDIR is missing, full or read-only.
  }
  return mkdtempSync("/tmp/tfmux-");
}

/** Providers do not watch their parent, so a shell does it for them. */
export function createWatchdog(within: string = tmpdir()): Watchdog {
  if (process.platform === "win32") return { watch() {}, watchSocket() {}, release() {} };
  const folder = createFolder(within);
  const watchdog = shell(WATCHDOG, folder);
  return {
    folder,
    watch: (pid) => watchdog.write(`${pid}\n`),
    watchSocket: (path) => path.startsWith("/") && watchdog.write(`${path}\n`),
    release() {
      watchdog.end("\n");
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
