/** Turns a manifest's package into the files of a plugin, for either engine. */

import { dirname } from "node:path";
import {
  type Definition,
  filesToCarry,
  type LoadedDefinition,
  loadDefinition,
} from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { checkPlatform, platformName } from "../../install/index.js";
import { overrideOf } from "../../install/session.js";
import type { Muxer } from "../../muxer/index.js";
import type { PluginFiles } from "../files.js";
import { type PluginOptions, pluginFiles } from "../runtime.js";
import { type CarryOptions, nodeFiles, providerFiles, schemaFiles } from "./self-contained.js";

/** The options of a build for either engine. */
export interface BuildOptions extends Pick<CarryOptions, "nodes"> {
  /** The manifest's file. The lock and the name history are in the same folder. */
  readonly manifest: string;
  /** The plugin's folder, or the mirror's. */
  readonly out: string;
  /** Fail if the lock would change. */
  readonly frozen?: boolean | undefined;
  /** Use only the cache and filesystem mirrors. */
  readonly offline?: boolean | undefined;
  /** Include Node, the providers and their schemas in the build. */
  readonly selfContained?: boolean | undefined;
  /** Write archives to put on a server: those of a Pulumi plugin, or a network mirror. */
  readonly zip?: boolean | undefined;
  readonly platforms?: readonly string[] | undefined;
  readonly warn: (text: string) => void;
}

/**
 * Loads a manifest with paths relative to its own folder, so that the build does not depend on where that
 * folder is.
 */
export async function loadForBuild(options: BuildOptions): Promise<LoadedDefinition> {
  const { manifest, frozen, offline, warn, selfContained } = options;
  const loaded = await loadDefinition(manifest, { baseDir: dirname(manifest), frozen, offline, warn });
  const overridden =
    selfContained && loaded.definition.providers.find(({ pin }) => pin.kind === "source" && overrideOf(pin));
  if (!overridden) return loaded;
  throw new TfmuxError(
    "usage",
    `dev_overrides is in effect for the provider "${overridden.key}", so a self-contained build would carry the release with the override's schema. Remove the override, or give the provider a \`path\`.`,
  );
}

/** The files of the `path` and `import` providers, which every build includes. */
async function pinnedFiles(definition: Definition, baseDir: string): Promise<PluginFiles> {
  const carried = await filesToCarry(definition, baseDir);
  return new Map(
    carried.map(({ name, from, executable }) => [name, { content: { copyOf: from }, executable }]),
  );
}

/** The platforms to build for. `anywhere` is the default for a build that includes no native binary. */
export function platformsFor(
  definition: Definition,
  options: BuildOptions,
  anywhere: readonly string[],
): string[] {
  const { platforms = [], selfContained, nodes = new Map() } = options;
  for (const platform of [...platforms, ...nodes.keys()]) checkPlatform(platform);
  const native = definition.providers.find(({ pin }) => pin.kind === "path");
  const foreign = platforms.find((platform) => platform !== platformName());
  if (native && foreign) {
    throw new TfmuxError(
      "usage",
      `The provider "${native.key}" is a binary for this machine, so there can be no build for ${foreign}. Give it a \`source\`, or build on ${foreign}.`,
    );
  }
  const defaults = [...(native || selfContained ? [] : anywhere), platformName()];
  return [...new Set(platforms.length > 0 ? platforms : defaults)].sort();
}

/**
 * Returns a function that gives a plugin's files for one platform. The muxer may be closed once this has
 * resolved.
 */
export async function preparePlugin(
  { definition, baseDir }: LoadedDefinition,
  muxer: Muxer,
  plugin: PluginOptions,
  options: BuildOptions,
): Promise<(platform: string, launchers: PluginOptions["launchers"]) => Promise<PluginFiles>> {
  const pinned = await pinnedFiles(definition, baseDir);
  const schemas = options.selfContained ? await schemaFiles(definition, muxer) : undefined;
  return async (platform, launchers) => {
    if (!schemas) return new Map([...(await pluginFiles({ ...plugin, launchers })), ...pinned]);
    return new Map([
      ...(await pluginFiles({ ...plugin, launchers: [] })),
      ...pinned,
      ...schemas,
      ...(await providerFiles(definition, platform, options)),
      ...(await nodeFiles(plugin.engine, plugin.executable, platform, options)),
    ]);
  };
}
