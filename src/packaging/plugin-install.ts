import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { VERSION } from "../base/index.js";
import { writePlugin } from "./files.js";
import { pluginFiles } from "./runtime.js";

/** Copies the plugin into Pulumi's plugin cache, the only place where `package add tfmux` looks. Gives its folder. */
export async function installPlugin(): Promise<string> {
  const home = resolve(process.env.PULUMI_HOME || join(homedir(), ".pulumi"));
  const dir = join(home, "plugins", `resource-tfmux-v${VERSION}`);
  await writePlugin(dir, await pluginFiles({ engine: "pulumi", executable: "pulumi-resource-tfmux" }));
  // Pulumi leaves this marker after a download that failed, and ignores the folder while it is there.
  await rm(`${dir}.partial`, { force: true });
  return dir;
}
