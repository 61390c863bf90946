import { dirname } from "node:path";
import { type Command, Option } from "commander";
import {
  assemble,
  type Definition,
  encodeParameter,
  filesToCarry,
  type LoadedDefinition,
  loadDefinition,
} from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { parseSourceAddress } from "../install/index.js";
import { buildPulumi, checkPluginFolder } from "./build-pulumi.js";
import type { BuiltPackage } from "./launchers.js";
import { examples, manifestOption, print, warn } from "./shared.js";

interface BuildFlags {
  readonly manifest: string;
  readonly for: "pulumi" | "opentofu";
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
      new Option("--for <engine>", "the engine").choices(["pulumi", "opentofu"]).makeOptionMandatory(),
    )
    .requiredOption("--out <dir>", "the plugin's folder, or the mirror's")
    .option("--address <address>", "for opentofu: the HOST/NAMESPACE/TYPE to serve as")
    .option("--frozen", "fail if the lock would change")
    .option("--offline", "use only the cache and filesystem mirrors")
    .addHelpText(
      "after",
      examples(
        "tfmux build --for pulumi --out plugin",
        "tfmux build --for opentofu --out mirror --address example.com/acme/acme",
      ),
    )
    .action(async (flags: BuildFlags) =>
      print(await (flags.for === "pulumi" ? forPulumi : forOpenTofu)(flags)),
    );
}

async function forPulumi(flags: BuildFlags): Promise<string> {
  if (flags.address !== undefined) throw new TfmuxError("usage", "--address is for --for opentofu only.");
  // Before the history records anything as published.
  await checkPluginFolder(flags.out);
  const { publishDefinition } = await import("../pulumi/package/index.js");
  const { definition, baseDir, muxer } = await publishDefinition(await load(flags), { warn });
  await muxer.close();
  return buildPulumi({ pkg: await pack(definition, baseDir), out: flags.out });
}

async function forOpenTofu(flags: BuildFlags): Promise<string> {
  const { address, out } = flags;
  const servedAs = address === undefined ? undefined : parseSourceAddress(address).type;
  const loaded = await load(flags);
  const { definition, baseDir } = loaded;
  // A manifest that cannot be served should fail here, where its lines can be named, and not under the engine.
  await (await assemble(definition, { ...loaded, servedAs: servedAs ?? definition.name, warn })).close();
  const { buildOpenTofu } = await import("./build-opentofu.js");
  return buildOpenTofu({ pkg: await pack(definition, baseDir), out, address });
}

/** Paths start from the manifest, so the result does not depend on what lies around it. */
function load({ manifest, frozen, offline }: BuildFlags): Promise<LoadedDefinition> {
  return loadDefinition(manifest, { baseDir: dirname(manifest), frozen, offline, warn });
}

async function pack(definition: Definition, baseDir: string): Promise<BuiltPackage> {
  const carried = await filesToCarry(definition, baseDir);
  return {
    name: definition.name,
    version: definition.version,
    parameter: encodeParameter(definition),
    files: new Map(
      carried.map(({ name, from, executable }) => [name, { content: { copyOf: from }, executable }]),
    ),
  };
}
