/** Runs other programs: the engines, Terragrunt and git. It is not in the index, so that plugins do not load execa. */
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { TfmuxError } from "./error.js";

/** Where and how a program runs. */
export interface RunOptions {
  readonly cwd: string;
  /** Laid over this process's environment. `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Open files that the program gets as descriptors 3 and up. */
  readonly files?: readonly number[] | undefined;
  /**
   * The signal that cancelling sends first. The default, SIGINT, lets a program end children that are in other process
   * groups, as Pulumi's plugins are.
   */
  readonly cancelWith?: "SIGINT" | "SIGKILL" | undefined;
  /** Is called with the program's process group. The function that it returns is called once that group has ended. */
  readonly watch?: ((group: number) => () => void) | undefined;
}

/** A finished program. Its output stays in memory, since it may hold secrets. */
export interface RunResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  /** The standard error, without colour codes. */
  readonly stderr: string;
}

/** How long an interrupted program has to end its own children. */
const GRACE_MS = 3000;
const HAS_GROUPS = process.platform !== "win32";

/** Runs a program to its end. Cancelling interrupts it and all that it started, and waits for that. */
export async function run(command: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  const { cwd, env, signal, files = [], cancelWith = "SIGINT", watch } = options;
  signal?.throwIfAborted();
  const child = execa(command, args, {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe", ...files] as ["ignore", "pipe", "pipe"],
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: Number.POSITIVE_INFINITY,
    detached: HAS_GROUPS,
    reject: false,
  });
  const { pid } = child;
  const kill = (name: NodeJS.Signals): void => {
    try {
      if (pid) process.kill(HAS_GROUPS ? -pid : pid, name);
    } catch {
      // The process group has already ended.
    }
  };
  let timer: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    kill(cancelWith);
    timer = setTimeout(kill, GRACE_MS, "SIGKILL");
  };
  const unwatch = pid ? watch?.(pid) : undefined;
  signal?.addEventListener("abort", interrupt);
  const { failed, code, stdout, stderr } = await child;
  signal?.removeEventListener("abort", interrupt);
  clearTimeout(timer);
  if (signal?.aborted) kill("SIGKILL");
  unwatch?.();
  signal?.throwIfAborted();
  if (code === "ENOENT") throw new TfmuxError("not-found", `There is no \`${command}\` on the PATH.`);
  if (!pid) throw new TfmuxError("usage", `Cannot start ${command}: ${code}.`);
  return {
    ok: !failed,
    stdout: Buffer.from(stdout.buffer, stdout.byteOffset, stdout.length),
    stderr: stripVTControlCharacters(Buffer.from(stderr).toString()).trim(),
  };
}

/** The output of a program that has to succeed. */
export async function outputOf(
  command: string,
  args: readonly string[],
  options: RunOptions,
): Promise<Buffer> {
  const { ok, stdout, stderr } = await run(command, args, options);
  if (ok) return stdout;
  throw new TfmuxError("state", `\`${[command, ...args.slice(0, 2)].join(" ")}\` failed: ${stderr}`);
}
