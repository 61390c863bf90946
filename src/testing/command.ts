import { type ChildProcess, spawn } from "node:child_process";
import { basename } from "node:path";
import { TfmuxError } from "../base/index.js";

/** Variables laid over the current environment; `undefined` removes one. */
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
  const child = spawn(file, args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    detached: options.detached,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const text = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (chunk: string) => {
      text[stream] += chunk;
      text.output += chunk;
    });
  }
  options.onSpawn?.(child);
  const code = await new Promise<number | null>((resolve, reject) => {
    child.once("error", reject).once("close", resolve);
  });
  if (code !== 0 && !options.allowFailure) {
    throw new TfmuxError("check", `\`${[basename(file), ...args].join(" ")}\` failed:\n${text.output}`);
  }
  return { ok: code === 0, code, ...text };
}
