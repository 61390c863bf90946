import { assemble, type Definition, loadDefinition, loadStatic } from "../../assembly/index.js";
import { parseSourceAddress } from "../../install/index.js";
import type { Muxer } from "../../muxer/index.js";
import { type PublishedPackage, publishDefinition } from "../../pulumi/package/index.js";
import { warn } from "../output.js";

/** The flags of commands that only look at a manifest. */
export interface OpenFlags {
  readonly manifest: string;
  readonly offline?: boolean;
  readonly address?: string;
}

/** A manifest, assembled as it would be for an engine. */
export interface Opened {
  readonly definition: Definition;
  readonly muxer: Muxer;
  /** Absent under `--address`: OpenTofu knows no tokens or history. */
  readonly pulumi?: PublishedPackage;
}

/** Assembles the manifest, calls `use`, and closes the providers. It writes neither the lock nor the history. */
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

/** Returns the routes of a static package's manifest, for the release that the SDK asks for. Undefined for other manifests. */
export async function openStatic({ manifest }: Pick<OpenFlags, "manifest">) {
  const pkg = await loadStatic(manifest);
  if (!pkg) return undefined;
  const { checkedRoutes } = await import("../../inventory/index.js");
  const { routes } = await checkedRoutes(pkg, manifest);
  return { pkg, routes };
}
