import { type Command, Option } from "commander";
import { TfmuxError } from "../base/index.js";
import { buildOpenTofu, buildPulumi, type EngineName } from "../packaging/index.js";
import { describeOpenTofuBuild, describePulumiBuild } from "./build-report.js";
import { examples, manifestOption, print, warn } from "./shared.js";

interface BuildFlags {
  readonly manifest: string;
  readonly for: "pulumi" | EngineName;
  readonly out: string;
  readonly address?: string;
  readonly frozen?: boolean;
  readonly offline?: boolean;
}

/** `tfmux build`: a package as a plugin that needs neither tfmux nor the manifest. */
export function registerBuild(program: Command): void {
  program
    .command("build")
    .description("write a stand-alone Pulumi plugin, or a filesystem mirror for OpenTofu and Terraform")
    .addOption(manifestOption())
    .addOption(
      new Option("--for <engine>", "the engine")
        .choices(["pulumi", "opentofu", "terraform"])
        .makeOptionMandatory(),
    )
    .requiredOption("--out <dir>", "the plugin's folder, or the mirror's")
    .option("--address <address>", "for opentofu and terraform: the HOST/NAMESPACE/TYPE to serve as")
    .option("--frozen", "fail if the lock would change")
    .option("--offline", "use only the cache and filesystem mirrors")
    .addHelpText(
      "after",
      examples(
        "tfmux build --for pulumi --out plugin",
        "tfmux build --for opentofu --out mirror --address example.com/acme/acme",
      ),
    )
    .action(build);
}

async function build(flags: BuildFlags): Promise<void> {
  if (flags.for !== "pulumi")
    return print(describeOpenTofuBuild(await buildOpenTofu({ ...flags, engine: flags.for, warn })));
  if (flags.address !== undefined)
    throw new TfmuxError("usage", "--address is for --for opentofu and --for terraform only.");
  print(describePulumiBuild(await buildPulumi({ ...flags, warn })));
}
