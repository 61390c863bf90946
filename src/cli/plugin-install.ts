import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { VERSION } from "../base/index.js";
import { pluginFiles, writePlugin } from "./launchers.js";
import { examples, print } from "./shared.js";

/** `tfmux plugin install`: Pulumi resolves `package add tfmux` from its plugin cache alone. */
export function registerPluginInstall(program: Command): void {
  program
    .command("plugin")
    .description("manage the Pulumi plugin")
    .command("install")
    .description("copy this version of the plugin into Pulumi's plugin cache")
    .addHelpText("after", examples("tfmux plugin install && pulumi package add tfmux ./tfmux.yaml"))
    .action(async () => {
      const home = resolve(process.env.PULUMI_HOME || join(homedir(), ".pulumi"));
      const dir = join(home, "plugins", `resource-tfmux-v${VERSION}`);
      await writePlugin(dir, await pluginFiles({ engine: "pulumi", executable: "pulumi-resource-tfmux" }));
      // Pulumi leaves this marker after a download that failed, and ignores the folder while it is there.
      await rm(`${dir}.partial`, { force: true });
      print(`Installed the Pulumi plugin tfmux ${VERSION} in ${dir}`);
    });
}
