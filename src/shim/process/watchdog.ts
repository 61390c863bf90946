import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** A private folder for a socket, which goes when this process does, however it ends. */
export interface Watchdog {
  /** Absent on Windows, where plugins use TCP and Node's children end with it. */
  readonly folder?: string;
  /** Has this child killed too. */
  watch(pid: number): void;
  /** Removes the folder now. The child must have ended, since its number may be given to another. */
  release(): void;
}

/** A socket's path is at most 103 bytes on macOS. This leaves room for the folder's name and the socket's. */
const LONGEST_TMPDIR = 64;

/** It reads until we close the pipe, by choice or by dying. The last line that it got names the child, if any. */
const WATCHDOG = 'while read -r line; do pid=$line; done; [ -z "$pid" ] || kill -KILL "$pid"; rm -rf "$0"';

function createFolder(within: string): string {
  const preferred = resolve(within);
  try {
    if (Buffer.byteLength(preferred) <= LONGEST_TMPDIR) return mkdtempSync(join(preferred, "tfmux-"));
  } catch {
    // TMPDIR is missing, full or read-only.
  }
  return mkdtempSync("/tmp/tfmux-");
}

/** Providers do not watch their parent, so a shell in a session of its own does it for them. */
export function createWatchdog(within: string = tmpdir()): Watchdog {
  if (process.platform === "win32") return { watch() {}, release() {} };
  const folder = createFolder(within);
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
  });
  // An image without a shell still runs providers, and cleans up after any end but SIGKILL.
  watchdog.on("error", () => {}).unref();
  watchdog.stdin.on("error", () => {});
  return {
    folder,
    watch: (pid) => watchdog.stdin.write(`${pid}\n`),
    release() {
      watchdog.stdin.end("\n");
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
