import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { TfmuxError } from "../base/index.js";

/** Where and how an engine's command runs. */
export interface RunOptions {
  readonly cwd: string;
  /** Laid over this process's environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A finished command. Its output stays in memory, since it may hold secrets. */
export interface Ran {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Runs `pulumi`, `tofu` or `terraform` to its end. Cancelling interrupts it, and waits until it has cleaned up. */
export async function run(command: string, args: readonly string[], options: RunOptions): Promise<Ran> {
  const { cwd, env, signal } = options;
  signal?.throwIfAborted();
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const interrupt = (): void => void child.kill("SIGINT");
  signal?.addEventListener("abort", interrupt);
  try {
    const [code, stdout, stderr] = await Promise.all([
      new Promise((resolve, reject) => child.once("error", reject).once("close", resolve)),
      buffer(child.stdout),
      buffer(child.stderr),
    ]);
    signal?.throwIfAborted();
    return { ok: code === 0, stdout, stderr: stderr.toString().trim() };
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ENOENT") throw cause;
    throw new TfmuxError("not-found", `There is no \`${command}\` on the PATH.`, { cause });
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}

/** The output of a command that has to succeed. */
export async function outputOf(
  command: string,
  args: readonly string[],
  options: RunOptions,
): Promise<Buffer> {
  const { ok, stdout, stderr } = await run(command, args, options);
  if (ok) return stdout;
  throw new TfmuxError("state", `\`${[command, ...args.slice(0, 2)].join(" ")}\` failed: ${stderr}`);
}
