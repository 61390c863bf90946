/** The files that a self-contained build includes so that it needs no Node, no network and no cache. */

import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { carriedFolder, type Definition, SCHEMA_FILE } from "../../assembly/index.js";
import { type InstallOptions, packageFor, platformName } from "../../install/index.js";
import { fetchNode, type NodeFiles } from "../../install/node.js";
import type { Muxer } from "../../muxer/index.js";
import { packSchema } from "../../shim/index.js";
import type { PluginFiles } from "../files.js";
import { carriedNodeLauncher, type Server } from "../launchers.js";
import { checkNodeBinary } from "./node-binary.js";

export interface CarryOptions extends InstallOptions {
  /** By platform, a Node binary to use in place of the pinned one. */
  readonly nodes?: ReadonlyMap<string, string> | undefined;
}

/** The schema of each provider binary, which is the same on every platform. */
export async function schemaFiles(
  { providers, retired = [] }: Definition,
  muxer: Muxer,
): Promise<PluginFiles> {
  const files: PluginFiles = new Map();
  for (const [index, { key, pin }] of [...providers, ...retired].entries()) {
    if (pin.kind === "import") continue;
    const member = await (muxer.retired[index - providers.length]?.member() ?? muxer.members.get(key));
    if (member) files.set(`${carriedFolder(pin)}/${SCHEMA_FILE}`, { content: packSchema(member.schema) });
  }
  return files;
}

/** Each `source` provider's package for one platform, checked against its pin. */
export async function providerFiles(
  { providers, retired = [] }: Definition,
  platform: string,
  options: InstallOptions,
): Promise<PluginFiles> {
  const files: PluginFiles = new Map();
  for (const { pin } of [...providers, ...retired]) {
    if (pin.kind !== "source") continue;
    const { binary, files: names } = await packageFor(pin, platform, options);
    for (const name of names) {
      const content = { copyOf: join(dirname(binary), name) };
      files.set(`${carriedFolder(pin)}/package/${name}`, { content, executable: name === basename(binary) });
    }
  }
  return files;
}

async function headOf(file: string): Promise<string> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(4096), 0, 4096, 0).finally(() => handle.close());
  return buffer.toString("latin1");
}

async function nodeFor(platform: string, options: CarryOptions): Promise<NodeFiles> {
  const binary = options.nodes?.get(platform);
  if (binary === undefined) return fetchNode(platform, options);
  await checkNodeBinary(binary, platform);
  const licence = ["LICENSE", "../LICENSE"].map((name) => join(dirname(binary), name)).find(existsSync);
  return { binary, licence };
}

/**
 * Node, and the launcher by which an engine starts it. `executable` is the launcher's name, without an
 * extension.
 */
export async function nodeFiles(
  server: Server,
  executable: string,
  platform: string,
  options: CarryOptions,
): Promise<PluginFiles> {
  const { binary, licence } = await nodeFor(platform, options);
  const files: PluginFiles = new Map(
    licence ? [["runtime/node.LICENSE.txt", { content: { copyOf: licence } }]] : [],
  );
  if (platform.startsWith("windows")) {
    const { windowsProgram } = await import("./windows.js");
    const here = platformName();
    const local = async (): Promise<string> =>
      options.nodes?.has(platform)
        ? (options.nodes.get(here) ?? process.execPath)
        : (await fetchNode(here, options)).binary;
    const content = await windowsProgram(server, binary, await local());
    return files.set(`${executable}.exe`, { content, executable: true });
  }
  const [loader] = /\/lib(64)?\/ld-[\w.-]+/.exec(await headOf(binary)) ?? [];
  return files
    .set("runtime/node", { content: { copyOf: binary }, executable: true })
    .set(executable, carriedNodeLauncher(server, platform, loader));
}
