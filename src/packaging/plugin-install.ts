import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pluginsDir, VERSION } from "../base/index.js";
import { type PluginFiles, writePlugin } from "./files.js";
import { launcherFiles } from "./launchers.js";
import { pluginFiles } from "./runtime.js";

const EXECUTABLE = "pulumi-resource-tfmux";

/**
 * Stacks and SDKs name the release of tfmux that made them, and the engine starts no other. So each earlier
 * release gets a launcher that starts this one.
 */
const EARLIER_RELEASES = ["0.1.0", "0.2.0"].filter((version) => version !== VERSION);

const folderOf = (version: string): string => `resource-tfmux-v${version}`;

/**
 * Copies the plugin into Pulumi's plugin cache, the only place where `pulumi package add tfmux` looks.
 * Returns its folder.
 */
export async function installPlugin(): Promise<string> {
  const plugins = pluginsDir();
  async function install(version: string, files: PluginFiles): Promise<void> {
    await writePlugin(join(plugins, folderOf(version)), files);
    // Pulumi leaves this marker after a failed download, and ignores the folder while the marker exists.
    await rm(join(plugins, `${folderOf(version)}.partial`), { force: true });
  }
  await install(VERSION, await pluginFiles({ engine: "pulumi", executable: EXECUTABLE }));
  for (const version of EARLIER_RELEASES)
    await install(version, launcherFiles("pulumi", EXECUTABLE, undefined, `../${folderOf(VERSION)}/runtime`));
  return join(plugins, folderOf(VERSION));
}
