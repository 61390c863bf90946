import type { ChildProcess } from "node:child_process";
import { basename } from "node:path";
import { execa } from "execa";
import { TfmuxError } from "../base/index.js";

/** Variables that override the current environment. `undefined` removes one. */
export type Env = Record<string, string | undefined>;

/** How to run one command. */
export interface CommandOptions {
  readonly cwd?: string;
  readonly env?: Env;
  /** Return a failure instead of throwing it. */
  readonly allowFailure?: boolean;
  /** Start the command as the leader of a process group, which can then be signalled as a terminal would. */
  readonly detached?: boolean;
  /** Receives the process as soon as it exists, for tests that interrupt it. */
  readonly onSpawn?: (child: ChildProcess) => void;
}

/** What a finished command printed, and how it ended. */
export interface CommandResult {
  readonly ok: boolean;
  /** The exit code, or null after a signal. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams, in the order they arrived. */
  readonly output: string;
}

/** Runs a program to its end. A failure is thrown with everything it printed, unless it is allowed. */
export async function runCommand(
  file: string,
  args: readonly string[],
  options: CommandOptions = {},
): Promise<CommandResult> {
  const child = execa(file, args, {
    cwd: options.cwd,
    env: options.env,
    detached: options.detached,
    stdin: "ignore",
    all: true,
    stripFinalNewline: false,
    maxBuffer: Number.POSITIVE_INFINITY,
    reject: false,
  });
  options.onSpawn?.(child as ChildProcess);
  const { exitCode: code = null, stdout, stderr, all: output, cause } = await child;
  if (child.pid === undefined) throw cause;
  if (code !== 0 && !options.allowFailure) {
    throw new TfmuxError("check", `\`${[basename(file), ...args].join(" ")}\` failed:\n${output}`);
  }
  return { ok: code === 0, code, stdout, stderr, output };
}
