/** Puts a rehearsal's own plugins in the place of those that Pulumi would start. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf, pluginsDir, TfmuxError } from "../../../base/index.js";
import type { Callable } from "../../../static/index.js";
import { serveAny } from "../../../wire/any-server.js";
import { connectGrpc } from "../../../wire/index.js";
import type { Scratch } from "../../changeset/scratch.js";
import { type StandInCall, writeStandIn } from "../stand-in.js";

/** Starts a plugin in the folder and environment that the stand-in was called with. It runs until `stop` is aborted. */
export async function launch(
  scratch: Scratch,
  [command = "", ...args]: readonly string[],
  call: Omit<StandInCall, "args">,
  stop: AbortSignal,
): Promise<Callable> {
  // The plugin gets the user's own `PULUMI_HOME`. In the private one it would find stand-ins instead of the plugins
  // that it starts.
  const env = { ...call.env, PULUMI_HOME: dirname(pluginsDir()) };
  const detached = process.platform !== "win32";
  stop.throwIfAborted();
  const child = spawn(command, args, { cwd: call.cwd, env, detached, stdio: ["ignore", "pipe", "pipe"] });
  let said = "";
  child.stderr.on("data", (chunk: Buffer) => {
    said = (said + chunk).slice(-2000);
  });
  const unwatch = child.pid ? scratch.watch(child.pid) : undefined;
  child.once("exit", () => unwatch?.());
  stop.addEventListener("abort", () => {
    // A preview writes nothing, so there is nothing to wait for.
    if (child.pid && child.exitCode === null && child.signalCode === null)
      process.kill(detached ? -child.pid : child.pid, "SIGKILL");
  });
  const [line] = await Promise.race([
    once(createInterface({ input: child.stdout }), "line"),
    once(child, "close").then(() => [""]),
  ]);
  if (!/^\d+$/.test(line))
    throw new TfmuxError("provider", `The plugin ${command} did not start. ${line} ${said}`.trim());
  const client = connectGrpc({ host: "127.0.0.1", port: Number(line) });
  stop.addEventListener("abort", () => client.close());
  return client;
}

/**
 * Makes a `PULUMI_HOME` that links to the user's, except for the plugins that have stand-ins, the schema cache and the
 * logs.
 */
async function privateHome(
  scratch: Scratch,
  standIns: ReadonlyMap<string, readonly string[]>,
): Promise<string> {
  const [home, real] = [scratch.folder(), dirname(pluginsDir())];
  const namesIn = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir) : []);
  async function linkAll(within: string, names: readonly string[]): Promise<void> {
    await mkdir(join(home, within), { recursive: true });
    await Promise.all(names.map((name) => symlink(join(real, within, name), join(home, within, name))));
  }
  await linkAll(
    "",
    namesIn(real).filter((name) => !["plugins", "schemas", "logs"].includes(name)),
  );
  // The engine ignores a plugin folder that is a link, so each is a real folder with links to its files.
  const folders = namesIn(pluginsDir()).filter(
    (name) =>
      !standIns.has(name) && statSync(join(pluginsDir(), name), { throwIfNoEntry: false })?.isDirectory(),
  );
  await Promise.all(folders.map((name) => linkAll(join("plugins", name), namesIn(join(pluginsDir(), name)))));
  for (const [folder, args] of standIns)
    await writeStandIn(
      join(home, "plugins", folder),
      `pulumi-${folder.replace(/-v\d+\.\d+\.\d.*/, "")}`,
      args,
    );
  return home;
}

/** Starts the plugin for a folder such as `resource-aws-v6.80.0`. The plugin is needed until `stop` is aborted. */
export type OpenPlugin = (folder: string, call: StandInCall, stop: AbortSignal) => Promise<Callable>;

/** Runs `work` with a `PULUMI_HOME` in which the engine, for each of these folders, gets the plugin that `open` gives. */
export async function withStandIns<T>(
  scratch: Scratch,
  folders: readonly string[],
  open: OpenPlugin,
  work: (home: string) => Promise<T>,
): Promise<T> {
  // Any local process could connect, so each stand-in proves itself with a key.
  const byKey = new Map(folders.map((folder) => [randomUUID() as string, folder]));
  const sockets = new Set<Socket>();
  let failure: unknown;
  async function serve(socket: Socket, line: string, stop: AbortSignal): Promise<void> {
    const { key, ...call }: StandInCall & { key: string } = JSON.parse(line);
    const folder = byKey.get(key);
    if (!folder) return void socket.destroy();
    try {
      const plugin = await open(folder, call, stop);
      socket.write(`${await serveAny((path, request) => plugin.call(path, request), stop)}\n`);
    } catch (error) {
      if (!stop.aborted) failure ??= error;
      socket.end(`${messageOf(error).split("\n")[0]}\n`);
    }
  }
  const server = createServer((socket) => {
    const ended = new AbortController();
    sockets.add(socket.on("error", () => {}).once("close", () => ended.abort()));
    createInterface({ input: socket })
      .on("error", () => {})
      .once("line", (line) => serve(socket, line, ended.signal).catch(() => socket.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const { port } = server.address() as AddressInfo;
    const result = await work(
      await privateHome(
        scratch,
        new Map([...byKey].map(([key, folder]) => [folder, ["plugin", String(port), key]])),
      ),
    );
    if (failure) throw failure;
    return result;
  } finally {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
}
