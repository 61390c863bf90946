import { Command, CommanderError } from "commander";
import { TfmuxError } from "../base/error.js";
import { VERSION } from "../base/version.js";
import { addManifestCommands } from "./usage/manifests.js";
import { examples } from "./usage/options.js";
import { addPluginCommands } from "./usage/plugins.js";
import { addUpgradeCommands } from "./usage/upgrading.js";

const HELP = `${examples(
  "tfmux upgrade aws@6.46.0 --dry-run      what an upgrade would do to this stack or root",
  "tfmux plugin install                    once, for Pulumi",
  "tfmux init hashicorp/random hashicorp/tls",
  "tfmux routes                            who owns each type, and by which rule",
  "pulumi package add tfmux ./tfmux.yaml",
)}

Environment:
  TFMUX_LOG=debug    show logs and stacks, here and under Pulumi; under OpenTofu and Terraform, set TF_LOG=debug too
  TFMUX_RELOAD=1     under Pulumi, run TypeScript providers as their files are now
  NO_COLOR=1         never colour the output
  XDG_CACHE_HOME     the folder whose tfmux/ holds downloads and schemas`;

async function printError(message: string): Promise<void> {
  (await import("./output.js")).printError(message);
}

/** Runs the command line, and gives the exit status: 1 for an error, or what the command set. */
export async function main(argv: readonly string[]): Promise<number> {
  const program = new Command("tfmux")
    .description("Serve several Terraform providers as one Pulumi or OpenTofu provider.")
    .version(VERSION, "-v, --version", "print the version")
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", HELP)
    .exitOverride();
  addUpgradeCommands(program.commandsGroup("Upgrade a provider:"));
  addManifestCommands(program.commandsGroup("Write and inspect a manifest:"));
  addPluginCommands(program.commandsGroup("Make and run a plugin:"));
  program.commandsGroup("Get help:").helpCommand(true);

  // A reader such as `head` may leave before the output ends.
  process.stdout.on("error", async (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    await printError(`Cannot write the output: ${error.message}`);
    process.exit(1);
  });
  try {
    await program.parseAsync([...argv], { from: "user" });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    if (!(error instanceof TfmuxError)) throw error;
    await printError(error.message);
    return 1;
  }
}
