import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as z from "zod";
import { messageOf, TfmuxError } from "../../base/index.js";
import { ResourceProvider } from "../../wire/generated/pulumi_provider.js";
import { connectGrpc } from "../../wire/index.js";
import type { StackProvider } from "../state/stack.js";

/** AWS's plugin needs several seconds to start and as many to answer. */
const TIMEOUT_MS = 120_000;

const fieldSchema = z.object({
  name: z.string().optional(),
  default: z.object({ autonamed: z.boolean().optional() }).nullish(),
});
const mappingSchema = z.object({
  name: z.string(),
  tfProviderVersion: z.string().optional(),
  resources: z
    .record(
      z.string(),
      z.object({ tok: z.string(), fields: z.record(z.string(), fieldSchema.nullable()).nullish() }),
    )
    .default({}),
});

/** What a static provider says of the Terraform provider inside it. Resources are by Terraform type. */
export type StaticMapping = z.infer<typeof mappingSchema>;

/** The executable of the stack's version of a plugin, or else of another that is installed. */
function findPlugin({ name, version }: StackProvider): string | undefined {
  const plugins = join(process.env.PULUMI_HOME || join(homedir(), ".pulumi"), "plugins");
  const executable = `pulumi-resource-${name}${process.platform === "win32" ? ".exe" : ""}`;
  const stem = `resource-${name}-v`;
  // Only what the folder lists is run, whatever names the state file holds.
  const installed = (existsSync(plugins) ? readdirSync(plugins) : [])
    .filter((folder) => folder.startsWith(stem) && existsSync(join(plugins, folder, executable)))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const folder = installed.find((candidate) => candidate === `${stem}${version}`) ?? installed.at(-1);
  return folder && join(plugins, folder, executable);
}

/** Asks an installed static plugin for its GetMapping. Throws a `TfmuxError` that says why there is none. */
export async function staticMapping(provider: StackProvider): Promise<StaticMapping> {
  const executable = findPlugin(provider);
  if (!executable) {
    const command = `pulumi plugin install resource ${provider.name} ${provider.version ?? ""}`.trim();
    throw new TfmuxError("not-found", `its plugin is not installed; run \`${command}\``);
  }
  const { data } = await askPlugin(executable).catch((error: unknown) => {
    throw new TfmuxError("provider", `its plugin gave no mapping: ${messageOf(error)}`);
  });
  if (data.length === 0) throw new TfmuxError("not-found", "it is not made from a Terraform provider");
  try {
    return mappingSchema.parse(JSON.parse(new TextDecoder().decode(data)));
  } catch {
    throw new TfmuxError("provider", "its plugin's mapping is in a form that is not known");
  }
}

async function askPlugin(executable: string): Promise<{ data: Uint8Array }> {
  const child = spawn(executable, [], {
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  try {
    const port = await new Promise<number>((resolve, reject) => {
      createInterface({ input: child.stdout }).once("line", (line) => resolve(Number(line)));
      child.once("error", reject).once("close", () => reject(new Error("it exited")));
    });
    const client = connectGrpc({ host: "127.0.0.1", port });
    return await client
      .unary(ResourceProvider.getMapping, { key: "terraform" })
      .finally(() => client.close());
  } finally {
    child.kill("SIGKILL");
  }
}
