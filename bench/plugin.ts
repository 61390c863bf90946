import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { VERSION } from "../src/base/index.js";
import { fromPlain } from "../src/cty/index.js";
import { encodeStruct, type Properties } from "../src/pulumi/values/index.js";
import type { Env } from "../src/testing/command.js";
import { Engine } from "../src/wire/generated/pulumi_engine.js";
import { ResourceProvider as rpc } from "../src/wire/generated/pulumi_provider.js";
import { connectGrpc, type GrpcClient, serveGrpc, unary } from "../src/wire/index.js";
import { pulumiHome, pulumiProject, type TestProject, tools } from "../test/support/index.js";

/** One provider, and how to serve it as the package of its own name. */
export interface Subject {
  readonly name: string;
  readonly version: string;
  readonly path: string;
  readonly env?: Env;
}

/** tfmux or the peer, ready to serve one subject. */
export interface Side {
  readonly project: TestProject;
  /** Runs `pulumi package add`. */
  add(options?: Parameters<TestProject["pulumi"]>[1]): Promise<unknown>;
  /** Starts the plugin as the engine does, up to and including Configure. */
  start(config: object, watch?: (pid: number) => void): Promise<Running>;
}

export interface Running {
  readonly pid: number;
  readonly client: GrpcClient;
  stop(): Promise<void>;
}

export function struct(data: object): Uint8Array {
  return encodeStruct(fromPlain(data) as Properties);
}

export function urnOf(token: string, name: string): string {
  return `urn:pulumi:test::test::${token}::${name}`;
}

/** The executable that the engine would start. */
export async function tfmuxPlugin(): Promise<string> {
  return join(await pulumiHome(), "plugins", `resource-tfmux-v${VERSION}`, "pulumi-resource-tfmux");
}

/** Starts a plugin's executable, and connects to it. */
export async function launch(
  executable: string,
  project: TestProject,
  watch?: (pid: number) => void,
): Promise<Running> {
  const host = "127.0.0.1";
  const engine = await serveGrpc({ handlers: [unary(Engine.log, () => ({}))], listen: { host, port: 0 } });
  const child = spawn(executable, [`${host}:${"port" in engine.address && engine.address.port}`], {
    cwd: project.dir,
    env: { ...process.env, ...project.env },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  const pid = child.pid ?? Number.NaN;
  watch?.(pid);
  const [line] = await once(child.stdout, "data");
  const client = connectGrpc({ host, port: Number(String(line)) });
  async function stop(): Promise<void> {
    await client.unary(rpc.cancel, {});
    const exited = once(child, "exit");
    process.kill(-pid, "SIGINT");
    await exited;
    client.close();
    engine.close();
  }
  return { pid, client, stop };
}

function side(
  project: TestProject,
  executable: string,
  args: string[],
  source: string,
  value: Uint8Array,
  { name, version }: Subject,
): Side {
  return {
    project,
    add: (options) => project.pulumi(["package", "add", source, ...args], options),
    async start(config, watch) {
      const running = await launch(executable, project, watch);
      await running.client.unary(rpc.parameterize, { value: { name, version, value } });
      const urn = urnOf(`pulumi:providers:${name}`, "default");
      const { inputs, failures } = await running.client.unary(rpc.checkConfig, { urn, news: struct(config) });
      if (failures.length > 0) throw new Error(JSON.stringify(failures));
      await running.client.unary(rpc.configure, { args: inputs });
      return running;
    },
  };
}

/** tfmux, with its caches warm. */
export async function tfmuxSide(subject: Subject): Promise<Side> {
  const { name, version, path, env } = subject;
  const project = await pulumiProject({
    env,
    files: { "tfmux.yaml": { name, version, providers: { [name]: { path } } } },
  });
  const executable = await tfmuxPlugin();
  const { client, stop } = await launch(executable, project);
  await client.unary(rpc.parameterize, { args: { args: ["./tfmux.yaml"] } });
  const { schema } = await client.unary(rpc.getSchema, {});
  await stop();
  const parameter = Buffer.from(
    JSON.parse(Buffer.from(schema).toString()).parameterization.parameter,
    "base64",
  );
  return side(project, executable, ["./tfmux.yaml"], "tfmux", parameter, subject);
}

/** The peer, with the provider in its cache. `include` limits its package to those Terraform types. */
export async function peerSide(subject: Subject, include?: readonly string[]): Promise<Side> {
  const { name, version, path, env } = subject;
  const project = await pulumiProject({ env });
  const source = await project.stagePeer(name, version, path);
  const parameter = JSON.stringify({ remote: { url: `registry.opentofu.org/hashicorp/${name}`, version } });
  return side(
    project,
    await tools.peer(),
    [`hashicorp/${name}`, version, ...(include ? ["--", `--include=${include.join(",")}`] : [])],
    source,
    Buffer.from(parameter),
    subject,
  );
}

/** Runs `count` jobs, 16 at a time. */
export async function inFlight(count: number, job: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

/** A resource that a plugin has made. */
export interface Made {
  readonly urn: string;
  readonly id: string;
  readonly news: Uint8Array;
  readonly inputs: Uint8Array | undefined;
  readonly outputs: Uint8Array | undefined;
}

export async function checkAndCreate(
  { client }: Running,
  urn: string,
  news: Uint8Array,
  preview = false,
  olds?: Uint8Array,
): Promise<Made> {
  const { inputs, failures } = await client.unary(rpc.check, { urn, olds, news });
  if (failures.length > 0) throw new Error(JSON.stringify(failures));
  const { id, properties } = await client.unary(rpc.create, { urn, properties: inputs, preview });
  return { urn, id, news, inputs, outputs: properties };
}

export async function checkAndDiff(
  { client }: Running,
  { urn, id, news, inputs: olds, outputs }: Made,
): Promise<void> {
  const { inputs } = await client.unary(rpc.check, { urn, olds, news, oldOutputs: outputs });
  const { changes } = await client.unary(rpc.diff, { urn, id, olds: outputs, oldInputs: olds, news: inputs });
  if (changes !== 1) throw new Error(`Expected no change to ${urn}.`);
}
