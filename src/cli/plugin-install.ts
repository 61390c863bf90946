import type { Command } from "commander";
import { VERSION } from "../base/index.js";
import { installPlugin } from "../packaging/index.js";
import { examples, print } from "./shared.js";

/** `tfmux plugin install`: Pulumi resolves `package add tfmux` from its plugin cache alone. */
export function registerPluginInstall(program: Command): void {
  program
    .command("plugin")
    .description("manage the Pulumi plugin")
    .command("install")
    .description("copy this version of the plugin into Pulumi's plugin cache")
    .addHelpText("after", examples("tfmux plugin install && pulumi package add tfmux ./tfmux.yaml"))
    .action(async () => print(`Installed the Pulumi plugin tfmux ${VERSION} in ${await installPlugin()}`));
}
