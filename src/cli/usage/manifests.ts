/** The arguments, options and help of the commands that write, install and inspect a manifest. */
import { type Command, Option } from "commander";
import { examples, jsonOption, manifestOption, offlineOption } from "./options.js";

/** `--address`, which looks at the manifest as `build --for opentofu` does. */
function addressOption(): Option {
  return new Option(
    "--address <host/namespace/type>",
    "as served to OpenTofu or Terraform under this address",
  );
}

/** Adds the commands, in the order of `--help`. Each command's code loads when it runs. */
export function addManifestCommands(program: Command): void {
  const reading = (name: string): Command =>
    program.command(name).addOption(manifestOption()).addOption(offlineOption());

  program
    .command("init")
    .description("write a manifest, from providers, a Terraform lock or a stack's state")
    .argument("[provider...]", "[NAME=]SOURCE[@VERSION], or [NAME=]./PATH of a binary or a module")
    .addOption(manifestOption())
    .option("--name <name>", 'the package\'s name (default: "tf", or the one in the state)')
    .option("--from-lock [file]", "take providers, versions and hashes from a .terraform.lock.hcl")
    .option("--from-state <file>", "take providers and tokens from an exported stack or a .tfstate")
    .option("--force", "overwrite an existing manifest")
    .addHelpText(
      "after",
      examples(
        'tfmux init --name acme "hashicorp/random@~> 3.9" hashicorp/tls',
        "tfmux init old=hashicorp/aws@5.100.0 new=hashicorp/aws@6.46.0",
        "tfmux init --from-lock ../network/.terraform.lock.hcl",
      ),
    )
    .action(async (providers, flags) => (await import("../commands/init.js")).runInit(providers, flags));

  program
    .command("install")
    .description(
      "fetch the providers that have a source, write tfmux.lock.json, and make pinned roots ready for init",
    )
    .addOption(manifestOption())
    .option("--upgrade [name...]", "move these providers, or all, to the newest allowed version")
    .addOption(new Option("--frozen", "fail if the lock or a pin would change").conflicts("upgrade"))
    .addOption(offlineOption())
    .option("--platform <os_arch...>", "also lock the packages of these platforms")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "tfmux install --frozen",
        "tfmux install --upgrade aws",
        "tfmux install --platform darwin_arm64 linux_amd64",
      ),
    )
    .action(async (flags) => (await import("../commands/install.js")).runInstall(flags));

  reading("check")
    .description("validate the manifest against its providers, its history and its SDK, changing nothing")
    .addOption(addressOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux check", "tfmux check --manifest infra/tfmux.yaml --offline --json"))
    .action(async (flags) => (await import("../commands/check.js")).runCheck(flags));

  reading("routes")
    .description("list who owns each type, and by which rule")
    .argument("[pattern]", "only these Terraform names; * stands for any text")
    .addOption(addressOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux routes", 'tfmux routes "aws_s3_*" --json'))
    .action(async (pattern, flags) => (await import("../commands/routes.js")).runRoutes(pattern, flags));

  reading("schema")
    .description("print the Pulumi package schema, as JSON")
    .addOption(jsonOption().hideHelp())
    .addHelpText("after", examples("tfmux schema > schema.json"))
    .action(async (flags) => (await import("../commands/schema.js")).runSchema(flags));

  program
    .command("compare")
    .description("list what changes between two releases of a provider, breaking changes first")
    .argument("<old>", "a provider binary, SOURCE@VERSION or plugin:NAME@VERSION")
    .argument("<new>", "the same, for the release to move to")
    .option("--state <file>", "only the resource types in this exported stack or .tfstate")
    .option("--all", "list the additions too")
    .option("--exit-code", "exit with status 2 if there is a breaking change")
    .addOption(offlineOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "tfmux compare hashicorp/aws@5.100.0 hashicorp/aws@6.46.0 --state stack.json",
        "tfmux compare hashicorp/random@3.1.0 ./bin/terraform-provider-random --json",
      ),
    )
    .action(async (from, to, flags) => (await import("../commands/compare.js")).runCompare(from, to, flags));
}
