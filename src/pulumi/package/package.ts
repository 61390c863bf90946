import {
  assemble,
  type Definition,
  decodeParameter,
  definitionFromArgs,
  encodeParameter,
  type LoadedDefinition,
} from "../../assembly/index.js";
import type { Muxer } from "../../muxer/index.js";
import type { Published } from "../../naming/index.js";
import { packageEntry } from "./cache.js";
import { createCatalogue } from "./catalogue.js";
import { localName } from "./token-table.js";
import type { Package, PublishedPackage, PublishOptions } from "./types.js";

/** Opens the package that an SDK's parameter describes. Its paths are relative to `baseDir`. */
export async function openPackage(
  parameter: Uint8Array,
  baseDir: string,
  warn?: (message: string) => void,
): Promise<Package> {
  const definition = decodeParameter(parameter);
  return createPackage(definition, await assemble(definition, { baseDir, warn }), parameter);
}

/**
 * Makes the package that `pulumi package add tfmux ARGS` asks for, and records it in the history beside its
 * manifest. The arguments are a manifest's path, or one provider.
 */
export async function publishPackage(
  args: readonly string[],
  cwd: string,
  options: PublishOptions = {},
): Promise<PublishedPackage> {
  return publishDefinition(await definitionFromArgs(args, cwd, options), options);
}

/** Does what `publishPackage` does, for a definition that is already loaded. */
export async function publishDefinition(
  loaded: LoadedDefinition,
  options: PublishOptions = {},
): Promise<PublishedPackage> {
  const { applyHistory } = await import("./publish.js");
  const { definition, muxer, unrecorded } = await applyHistory(loaded, options);
  return {
    ...createPackage(definition, muxer, encodeParameter(definition)),
    baseDir: loaded.baseDir,
    unrecorded,
  };
}

/** The package that a published definition and its muxer make. */
function createPackage(definition: Definition, muxer: Muxer, parameter: Uint8Array): Package {
  const { name, version } = definition;
  const terraformProviders = (): string[] => [...new Set([...muxer.members.values()].map(localName))];
  const pkg: Package = {
    ...createCatalogue(name, muxer, (definition.published ?? {}) as Published),
    name,
    version,
    definition,
    parameter,
    muxer,
    terraformProviders,
    async schema(options = {}) {
      const entry = await packageEntry(muxer, parameter, ["schema", Boolean(options.standalone)]);
      if (entry.text !== undefined) return entry.text;
      const { generateSchema } = await import("./schema.js");
      const text = JSON.stringify(generateSchema(pkg, options));
      await entry.store(text);
      return text;
    },
    async terraformMapping(wanted) {
      const provider = terraformProviders().find((candidate) => !wanted || candidate === wanted);
      if (!provider) return undefined;
      const { converterMapping } = await import("./converter-mapping.js");
      return { provider, data: Buffer.from(JSON.stringify(converterMapping(pkg, provider))) };
    },
  };
  return pkg;
}
