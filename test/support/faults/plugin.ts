import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Client, credentials, type ServiceError } from "@grpc/grpc-js";
import { lazy, VERSION } from "../../../src/base/index.js";
import type { Env } from "../../../src/testing/command.js";
import { Engine } from "../../../src/wire/generated/pulumi_engine.js";
import { ResourceProvider } from "../../../src/wire/generated/pulumi_provider.js";
import { type Init, type Method, serveGrpc, unary } from "../../../src/wire/index.js";
import { sharedEnv, tempFolder, tfmux } from "../index.js";
import { loadedMethod } from "../proto.js";
import { faultyProvider } from "./remote.js";

/** The built Pulumi plugin, running, and spoken to as the engine does. */
export interface Plugin {
  readonly pid: number;
  readonly port: number;
  call<Q, R>(method: Method<Q, R>, request: Init<Q>): Promise<R>;
  /** All that it has printed, or logged through the engine, since this was last called. */
  takeOutput(): string;
  /** Ends it as the engine does: Cancel, SIGINT, and after five seconds a kill. */
  shutDown(): Promise<void>;
  kill(): Promise<void>;
}

/** A package, as its SDK would carry it. */
export interface Package {
  readonly dir: string;
  readonly parameter: Uint8Array;
}

const launcher = lazy(async () => {
  const { dir } = tempFolder();
  await tfmux(["plugin", "install"], { env: { PULUMI_HOME: dir } });
  return join(dir, "plugins", `resource-tfmux-v${VERSION}`, "pulumi-resource-tfmux");
});

/** With `FILE_BLOCKS` in `env`, no file can grow past that many blocks, as on a disk that fills. */
async function launch(dir: string, env: Env): Promise<Plugin> {
  let output = "";
  const log = unary(loadedMethod(Engine.log), ({ message }) => {
    output += `${message}\n`;
    return {};
  });
  const engine = await serveGrpc({ handlers: [log], listen: { host: "127.0.0.1", port: 0 } });
  const engineAddress = `127.0.0.1:${"port" in engine.address && engine.address.port}`;
  const limit = env.FILE_BLOCKS ?? "unlimited";
  const child = spawn(
    "/bin/sh",
    ["-c", `ulimit -f ${limit} && exec "$0" "$1"`, await launcher(), engineAddress],
    {
      cwd: dir,
      env: { ...process.env, ...sharedEnv(), ...env },
    },
  );
  const closed = once(child, "close");
  const first = once(child.stdout.setEncoding("utf8"), "data");
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const port = Number(await Promise.race([first, closed.then(() => Number.NaN)]));
  if (!port) throw new Error(`The plugin did not start:\n${output}`);
  const client = new Client(`ipv4:127.0.0.1:${port}`, credentials.createInsecure(), {
    "grpc.max_receive_message_length": 400 << 20,
    "grpc.enable_http_proxy": 0,
  });
  void closed.then(() => [client, engine].map((end) => end.close()));
  const signal = async (name: NodeJS.Signals): Promise<void> => {
    child.kill(name);
    await closed;
  };
  const plugin: Plugin = {
    pid: child.pid ?? 0,
    port,
    call: (method, request) =>
      new Promise((resolve, reject) => {
        const { path, requestSerialize, responseDeserialize } = loadedMethod(method);
        client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, response) =>
          response ? resolve(response) : reject(error as ServiceError),
        );
      }),
    takeOutput() {
      const taken = output;
      output = "";
      return taken;
    },
    async shutDown() {
      await plugin.call(ResourceProvider.cancel, {});
      const deadline = setTimeout(plugin.kill, 5000);
      await signal("SIGINT");
      clearTimeout(deadline);
    },
    kill: () => signal("SIGKILL"),
  };
  await plugin.call(ResourceProvider.handshake, { engineAddress });
  return plugin;
}

/** A manifest with one faulty provider for each key, which serves the type `acme:KEY/thing:Thing`. */
export async function faultyManifest(release: 1 | 2, keys: readonly string[]): Promise<object> {
  const path = await faultyProvider(release);
  const served = (suffix: string): object => ({
    [`faulty_${suffix}`]: { provider: keys[0] },
    ...Object.fromEntries(
      keys.map((key) => [`${key}_${suffix}`, { provider: key, type: `faulty_${suffix}` }]),
    ),
  });
  return {
    name: "acme",
    version: `${release}.0.0`,
    providers: Object.fromEntries(keys.map((key) => [key, { path, configKey: "faulty" }])),
    resources: served("thing"),
    dataSources: served("lookup"),
  };
}

/** Does what `pulumi package add` does, in a new project. */
export async function addPackage(manifest: object, env: Env): Promise<Package> {
  const project = tempFolder();
  project.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
  project.write("tfmux.yaml", manifest);
  const plugin = await launch(project.dir, env);
  try {
    await plugin.call(ResourceProvider.parameterize, { args: { args: ["./tfmux.yaml"] } });
    const { schema } = await plugin.call(ResourceProvider.getSchema, {});
    const { parameter } = JSON.parse(Buffer.from(schema).toString()).parameterization;
    return { dir: project.dir, parameter: Buffer.from(parameter, "base64") };
  } finally {
    await plugin.shutDown();
  }
}

/** Starts the plugin for a package, and configures it with an encoded struct. */
export async function startPlugin(
  { dir, parameter }: Package,
  env: Env,
  config?: Uint8Array,
): Promise<Plugin> {
  const plugin = await launch(dir, env);
  try {
    await plugin.call(ResourceProvider.parameterize, {
      value: { name: "acme", version: "1.0.0", value: parameter },
    });
    const urn = "urn:pulumi:test::test::pulumi:providers:acme::default";
    const { inputs } = await plugin.call(ResourceProvider.checkConfig, { urn, news: config });
    await plugin.call(ResourceProvider.configure, { args: inputs });
  } catch (error) {
    await plugin.kill();
    throw error;
  }
  return plugin;
}
