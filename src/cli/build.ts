import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { TfmuxError } from "../base/index.js";
import { buildOpenTofu, buildPulumi, type EngineName } from "../packaging/index.js";
import { describeOpenTofuBuild, describePulumiBuild } from "./build-report.js";
import { examples, manifestOption, print, warn } from "./shared.js";
import { repeated } from "./sites.js";

interface BuildFlags {
  readonly manifest: string;
  readonly for: "pulumi" | EngineName;
  readonly out: string;
  readonly address?: string;
  readonly selfContained?: boolean;
  readonly platform?: string[];
  readonly node?: string[];
  readonly zip?: boolean;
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
    .option("--self-contained", "carry Node, the providers and their schemas")
    .option(
      "--platform <os_arch>",
      "a platform to build for (repeats; self-contained: this machine's)",
      repeated,
    )
    .option("--node <os_arch=file>", "carry this Node binary, and download none (repeats)", repeated)
    .option("--zip", "write archives for a server: those that Pulumi downloads, or a network mirror")
    .option("--frozen", "fail if the lock would change")
    .option("--offline", "use only the cache and filesystem mirrors")
    .addHelpText(
      "after",
      examples(
        "tfmux build --for pulumi --out plugin",
        "tfmux build --for pulumi --zip --out site",
        "tfmux build --for opentofu --out mirror --address example.com/acme/acme",
        "tfmux build --for terraform --out site --self-contained --platform linux_amd64 --zip",
      ),
    )
    .action(build);
}

function nodesIn({ node = [], selfContained }: BuildFlags): Map<string, string> {
  if (node.length > 0 && !selfContained) throw new TfmuxError("usage", "--node goes with --self-contained.");
  return new Map(
    node.map((text) => {
      const [, platform, file] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
      if (platform && file) return [platform, resolve(file)];
      throw new TfmuxError("usage", `Write --node OS_ARCH=FILE, as in --node linux_amd64=${text}.`);
    }),
  );
}

async function build(flags: BuildFlags): Promise<void> {
  const options = { ...flags, platforms: flags.platform, nodes: nodesIn(flags), warn };
  if (flags.for !== "pulumi")
    return print(describeOpenTofuBuild(await buildOpenTofu({ ...options, engine: flags.for })));
  if (flags.address !== undefined)
    throw new TfmuxError("usage", "--address is for --for opentofu and --for terraform only.");
  print(describePulumiBuild(await buildPulumi(options)));
}
