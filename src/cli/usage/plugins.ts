/** The arguments, options and help of the commands that make or run a plugin for an engine. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { TfmuxError } from "../../base/error.js";
import { examples, manifestOption, offlineOption, repeated } from "./options.js";

/** Adds a command that takes `--for`, and `--address` with the engines that know providers by address. */
function engineCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .addOption(manifestOption())
    .addOption(
      new Option("--for <engine>", "the engine")
        .choices(["pulumi", "opentofu", "terraform"])
        .makeOptionMandatory(),
    )
    .option("--address <address>", "for opentofu and terraform: the HOST/NAMESPACE/TYPE to serve as")
    .hook("preAction", (command) => {
      const flags = command.opts();
      if (flags.for === "pulumi" && flags.address !== undefined)
        throw new TfmuxError("usage", "--address is for --for opentofu and --for terraform only.");
    });
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Give a port's number, or 0 for any free one.");
}

/** Adds the commands, in the order of `--help`. Each command's code loads when it runs. */
export function addPluginCommands(program: Command): void {
  program
    .command("plugin")
    .description("manage the Pulumi plugin")
    .command("install")
    .description("copy this version of the plugin into Pulumi's plugin cache")
    .addHelpText("after", examples("tfmux plugin install && pulumi package add tfmux ./tfmux.yaml"))
    .action(async () => (await import("../commands/plugin.js")).runPluginInstall());

  engineCommand(program, "build")
    .description("write a stand-alone Pulumi plugin, or a filesystem mirror for OpenTofu and Terraform")
    .requiredOption("--out <dir>", "the plugin's folder, or the mirror's")
    .option("--self-contained", "carry Node, the providers and their schemas")
    .option(
      "--platform <os_arch>",
      "a platform to build for (repeats; self-contained: this machine's)",
      repeated,
    )
    .option("--node <os_arch=file>", "carry this Node binary, and download none (repeats)", repeated)
    .option("--zip", "write archives for a server: those that Pulumi downloads, or a network mirror")
    .option("--frozen", "fail if the lock would change")
    .addOption(offlineOption())
    .addHelpText(
      "after",
      examples(
        "tfmux build --for pulumi --out plugin",
        "tfmux build --for pulumi --zip --out site",
        "tfmux build --for opentofu --out mirror --address example.com/acme/acme",
        "tfmux build --for terraform --out site --self-contained --platform linux_amd64 --zip",
      ),
    )
    .action(async (flags) => (await import("../commands/build.js")).runBuild(flags));

  engineCommand(program, "debug")
    .description(
      "run the plugin under Node's inspector, and print the variable by which an engine attaches to it",
    )
    .option("--inspect <port>", "the inspector's port, on 127.0.0.1", portNumber, 9229)
    .addHelpText(
      "after",
      examples("tfmux debug --for pulumi", "tfmux debug --for opentofu --address example.com/acme/acme"),
    )
    .action(async (flags) => (await import("../commands/debug.js")).runDebug(flags));

  // `crossTest` starts a TypeScript provider with this.
  program
    .command("serve-module <file> <name>", { hidden: true })
    .action(async (file, name) => (await import("../../packaging/debug.js")).serveModule(file, name));

  // A pin's launcher asks this which file to run.
  program
    .command("pin-runtime <format>", { hidden: true })
    .action(async (format) => (await import("../commands/plugin.js")).runPinRuntime(format));
}
