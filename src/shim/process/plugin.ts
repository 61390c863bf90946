import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { createSecureContext } from "node:tls";
import { lazy, log, messageOf, TfmuxError } from "../../base/index.js";
import { GRPCController, GRPCStdio } from "../../wire/generated/go-plugin.js";
import { connectGrpc, createCertificate, type GrpcClient, NO_BYTES } from "../../wire/index.js";
import { providerEnvironment } from "./environment.js";
import { parseHandshake } from "./handshake.js";
import { createOutput, type Output } from "./output.js";
import { createWatchdog } from "./watchdog.js";

const HANDSHAKE_MS = 60_000;
const EXIT_MS = 2000;
/** How long to wait for the end of a dead process's output, which a child of its own may hold open. */
const DRAIN_MS = 200;

const ownCertificate = lazy(createCertificate);

/** Where a provider runs, if not in this process's own folder and environment. */
export interface Surroundings {
  readonly cwd?: string | undefined;
  readonly env?: NodeJS.ProcessEnv | undefined;
}

/** A running provider binary. */
export interface Plugin {
  readonly protocol: 5 | 6;
  readonly client: GrpcClient;
  readonly output: Output;
  /** Whether it runs and is connected. */
  alive(): boolean;
  /** Ends it, if it has not ended, and removes its files. Says how it ended, completing "the provider ...". */
  end(): Promise<string>;
}

async function within<T>(milliseconds: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), milliseconds);
  });
  return Promise.race([promise, timeout]).finally(() => clearTimeout(timer));
}

/** Resolves with the first line, and hands all later output to `rest`. */
function firstLine(stream: Readable, rest: (chunk: Uint8Array) => void): Promise<string> {
  return new Promise((resolve) => {
    let start: Buffer | undefined = Buffer.alloc(0);
    stream.on("data", (chunk: Buffer) => {
      if (!start) return rest(chunk);
      start = Buffer.concat([start, chunk]);
      const end = start.indexOf("\n");
      if (end < 0 && start.length < 1 << 16) return;
      resolve(start.toString("utf8", 0, Math.max(end, 0)));
      start = undefined;
    });
  });
}

function ending(child: ChildProcessByStdio<null, Readable, Readable>): Promise<string> {
  const closed = new Promise((resolve) => child.once("close", resolve));
  return new Promise((resolve) => {
    child.on("error", (error) => child.pid === undefined && resolve(`could not be run (${error.message})`));
    child.once("exit", async (code, signal) => {
      await within(DRAIN_MS, closed);
      child.stdout.destroy();
      child.stderr.destroy();
      resolve(signal ? `was ended by ${signal}` : `exited with status ${code}`);
    });
  });
}

/** A sentence about a provider, followed by the last lines that it printed. */
export function withLastWords(sentence: string, output: Output): string {
  const words = output.lastWords();
  return words ? `${sentence} It printed:\n\n${words}` : sentence;
}

/** Starts a provider binary and connects to it under AutoMTLS. If that fails, nothing is left behind. */
export async function startPlugin(
  name: string,
  executable: string,
  signal: AbortSignal,
  { cwd, env: inherited = process.env }: Surroundings = {},
): Promise<Plugin> {
  signal.throwIfAborted();
  const { key, cert } = ownCertificate();
  const output = createOutput(
    log.isLevelEnabled("debug") ? (line) => log.debug({ provider: name }, line) : undefined,
  );
  const watchdog = createWatchdog();
  const logs = log.isLevelEnabled("trace");
  const env = providerEnvironment(inherited, {
    executable,
    certificate: cert,
    folder: watchdog.folder,
    logs,
  });
  let child: ChildProcessByStdio<null, Readable, Readable>;
  try {
    child = spawn(executable, { cwd, env, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
  } catch (cause) {
    watchdog.release();
    throw new TfmuxError(
      "provider",
      `Provider ${name} could not be run (${messageOf(cause)}): ${executable}`,
      { cause },
    );
  }
  if (child.pid !== undefined) watchdog.watch(child.pid);
  const stderr = output.sink();
  child.stderr.on("data", stderr).on("end", () => stderr(NO_BYTES));
  const ended = ending(child).finally(watchdog.release);
  const kill = (): boolean => child.kill("SIGKILL");
  signal.addEventListener("abort", kill);
  try {
    // Node parses its built-in authorities when it is first given one, for 30 ms. The provider is starting meanwhile.
    createSecureContext({ ca: cert });
    const exited = ended.then((how) => {
      throw new TfmuxError(
        "provider",
        `${how} before it was ready. Check that ${executable} is a Terraform provider for this platform`,
      );
    });
    const line = await within(HANDSHAKE_MS, Promise.race([firstLine(child.stdout, output.sink()), exited]));
    if (line === undefined) throw new TfmuxError("provider", "was not ready within a minute");
    const { protocol, address, certificate } = parseHandshake(line);
    if ("path" in address) watchdog.watchSocket(address.path);
    const client = connectGrpc(address, certificate ? { key, cert, ca: certificate } : undefined);
    void drainStdio(client, output);
    const running = (): boolean => child.exitCode === null && child.signalCode === null;
    const end = lazy(async () => {
      const wasConnected = client.open;
      // The provider is usually gone before it has answered.
      if (wasConnected) client.unary(GRPCController.shutdown, {}).catch(() => {});
      const how = await within(wasConnected ? EXIT_MS : EXIT_MS / 2, ended);
      if (how === undefined) kill();
      await ended;
      client.close();
      return how ?? "closed its connection";
    });
    return { protocol, client, output, alive: () => running() && client.open, end };
  } catch (cause) {
    kill();
    await ended;
    const reason = cause instanceof TfmuxError ? cause.message : `could not be reached: ${messageOf(cause)}`;
    throw new TfmuxError("provider", withLastWords(`Provider ${name} ${reason}.`, output), { cause });
  } finally {
    signal.removeEventListener("abort", kill);
  }
}

/** After the handshake, Go's standard streams feed this call, and the provider blocks if nobody reads it. */
async function drainStdio(client: GrpcClient, output: Output): Promise<void> {
  const sinks = [output.sink(), output.sink()];
  try {
    for await (const { channel, data } of client.stream(GRPCStdio.streamStdio, {})) {
      if (data.length > 0) sinks[channel % 2]?.(data);
    }
  } catch {
    // Old providers do not have the call, and in the others it ends only with the process.
  }
}
