/** Starts one release of a real plugin, and calls it. */
import { spawn } from "node:child_process";
import { TfmuxError } from "../../base/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { connectGrpc, GrpcError, Status } from "../../wire/index.js";
import type { Executable, PluginRelease } from "./install.js";

/** Anything that answers gRPC calls whose messages are still encoded. */
export interface Callable {
  call(path: string, request: Uint8Array): AsyncIterable<Uint8Array>;
}

export interface Running extends Callable {
  /** Stops the plugin, and resolves once its process has ended. */
  close(): Promise<void>;
}

const EXIT_MS = 2000;

/**
 * Starts a release with the arguments that the engine gave tfmux. If `shown`, its output goes to tfmux's own.
 */
export async function startRelease(
  { name, version }: PluginRelease,
  { path, isAmbient }: Executable,
  args: readonly string[],
  shown: boolean,
): Promise<Running> {
  const [command, ...before] = path.endsWith(".cmd") ? ["cmd.exe", "/d", "/c", path] : [path];
  const child = spawn(command as string, [...before, ...args], {
    stdio: ["ignore", "pipe", shown ? "inherit" : "ignore"],
  });
  const ended = new Promise<void>((resolve) =>
    child.once("error", () => resolve()).once("exit", () => resolve()),
  );
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  void ended.then(() => process.off("exit", kill));
  const port = await new Promise<number>((resolve) => {
    let first: string | undefined = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      if (first === undefined) return void (shown && process.stdout.write(chunk));
      first += chunk;
      if (!first.includes("\n")) return;
      resolve(Number.parseInt(first, 10));
      first = undefined;
    });
    void ended.then(() => resolve(Number.NaN));
  });
  const install = `pulumi plugin install resource ${name} ${version}`;
  if (!(port > 0)) {
    kill();
    throw new TfmuxError(
      "provider",
      `The plugin ${name} ${version} did not start. Run \`${install} --reinstall\`.`,
    );
  }
  const client = connectGrpc({ host: "127.0.0.1", port });
  const plugin: Running = {
    call: client.call,
    async close() {
      client.close();
      child.kill("SIGINT");
      const timer = setTimeout(kill, EXIT_MS);
      await ended.finally(() => clearTimeout(timer));
    },
  };
  if (!isAmbient) return plugin;

  const info = await askIfImplemented(plugin, rpc.getPluginInfo.path, new Uint8Array());
  const own = info && rpc.getPluginInfo.responseDeserialize(info).version.replace(/^v/, "");
  if (own === version) return plugin;
  await plugin.close();
  throw new TfmuxError(
    "install",
    `The plugin ${name} ${version} is not installed, and ${path} on the PATH is ${own || "an unnamed release"}. Run \`${install} --exact\`.`,
  );
}

/** Makes a call that has a single answer. */
export async function ask(plugin: Callable, path: string, request: Uint8Array): Promise<Uint8Array> {
  let answer: Uint8Array = Buffer.alloc(0);
  for await (const message of plugin.call(path, request)) answer = message;
  return answer;
}

/** Like `ask`, but returns undefined if the plugin does not implement the call. */
export function askIfImplemented(
  plugin: Callable,
  path: string,
  request: Uint8Array,
): Promise<Uint8Array | undefined> {
  return ask(plugin, path, request).catch((error: unknown) => {
    if (error instanceof GrpcError && error.code === Status.unimplemented) return undefined;
    throw error;
  });
}

/** Rethrows a plugin's gRPC error as a `TfmuxError`, for a call that tfmux made on its own behalf. */
export function asProviderError(error: unknown): never {
  throw error instanceof GrpcError ? new TfmuxError("provider", error.message, { cause: error }) : error;
}
