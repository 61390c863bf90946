import { type Command, Option } from "commander";
import { assemble, type Definition, loadDefinition, loadStatic } from "../assembly/index.js";
import { parseSourceAddress } from "../install/index.js";
import type { Muxer } from "../muxer/index.js";
import { type PublishedPackage, publishDefinition } from "../pulumi/package/index.js";
import { manifestOption, warn } from "./shared.js";

/** The flags of commands that only look at a manifest. */
export interface OpenFlags {
  readonly manifest: string;
  readonly offline?: boolean;
  readonly address?: string;
}

/** A manifest as an engine would be served it. */
export interface Opened {
  readonly definition: Definition;
  readonly muxer: Muxer;
  /** Absent under `--address`: OpenTofu knows no tokens or history. */
  readonly pulumi?: PublishedPackage;
}

/** Adds a command that takes `--manifest` and `--offline`. */
export function manifestCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .addOption(manifestOption())
    .option("--offline", "use only the cache and filesystem mirrors");
}

/** `--address`, which looks at the manifest as `build --for opentofu` does. */
export function addressOption(): Option {
  return new Option(
    "--address <host/namespace/type>",
    "as served to OpenTofu or Terraform under this address",
  );
}

/** Assembles the manifest for the time of `use`, writing neither lock nor history. */
export async function withManifest(
  flags: OpenFlags,
  use: (opened: Opened) => void | Promise<void>,
): Promise<void> {
  const options = { offline: flags.offline, dryRun: true, warn };
  const servedAs = flags.address === undefined ? undefined : parseSourceAddress(flags.address).type;
  const loaded = await loadDefinition(flags.manifest, options);
  const pulumi = servedAs === undefined ? await publishDefinition(loaded, options) : undefined;
  const muxer = pulumi?.muxer ?? (await assemble(loaded.definition, { ...options, ...loaded, servedAs }));
  try {
    await use({ definition: loaded.definition, muxer, pulumi });
  } finally {
    await muxer.close();
  }
}

/** The routes of a manifest of `plugin` providers, for the release that the SDK asks for. Nothing for any other. */
export async function openStatic({ manifest }: Pick<OpenFlags, "manifest">) {
  const pkg = await loadStatic(manifest);
  if (!pkg) return undefined;
  const { checkedRoutes } = await import("../inventory/index.js");
  const { routes } = await checkedRoutes(pkg, manifest);
  return { pkg, routes };
}
