import {
  assemble,
  type Definition,
  encodeParameter,
  type LoadedDefinition,
  lockedMember,
  parseRetiredProvider,
} from "../../assembly/index.js";
import { type Muxer, spellingsOf } from "../../muxer/index.js";
import {
  describeChanges,
  NAMED_KINDS,
  type Offer,
  type Offered,
  type Publication,
  publish,
} from "../../naming/index.js";
import { packageEntry } from "./cache.js";
import { earlierSchemas } from "./earlier-schemas.js";
import { historyDigest, openHistory } from "./history-file.js";
import { resourcePrefix, tokenOf } from "./token-table.js";
import type { PublishOptions } from "./types.js";

/**
 * Decides a definition's tokens and shapes from its name history, saves the history, and assembles the
 * providers.
 */
export async function applyHistory(
  loaded: LoadedDefinition,
  options: PublishOptions,
): Promise<{ definition: Definition; muxer: Muxer; unrecorded: string[] }> {
  const plain = loaded.definition;
  let muxer = await assemble(plain, { ...options, ...loaded });
  try {
    const { published, retiredProviders, unrecorded } = await settle(loaded, muxer, options);
    const retired = retiredProviders.map(parseRetiredProvider);
    const definition: Definition = { ...plain, published, ...(retired.length > 0 && { retired }) };
    if (retired.length > 0) {
      // The retired providers are known only after assembling, and a muxer cannot take them later, so it is made again.
      await muxer.close();
      muxer = await assemble(definition, { ...options, ...loaded });
    }
    return { definition, muxer, unrecorded };
  } catch (error) {
    await muxer.close();
    throw error;
  }
}

type Settled = Omit<Publication, "history"> & { readonly unrecorded: string[] };

/**
 * Publishes the package against its history, and saves the new history if asked to. That decodes every type's schema,
 * so the result is cached whenever the history was already up to date.
 */
async function settle(loaded: LoadedDefinition, muxer: Muxer, options: PublishOptions): Promise<Settled> {
  const { manifestFile, definition } = loaded;
  const digest = manifestFile && historyDigest(manifestFile);
  const entry = digest
    ? await packageEntry(muxer, encodeParameter(definition), ["history", digest])
    : undefined;
  if (entry?.text !== undefined) return JSON.parse(entry.text);

  const file = manifestFile === undefined ? undefined : await openHistory(manifestFile, definition.name);
  const publishedBlock = file?.history && (await earlierSchemas(loaded, muxer, file.history, options));
  const offer = { ...offerOf(definition, muxer, file !== undefined), publishedBlock };
  const { history, ...publication } = publish(offer, file?.history);
  const settled = { ...publication, unrecorded: file?.history ? describeChanges(file.history, history) : [] };
  if (file?.holds(history)) await entry?.store(JSON.stringify(settled));
  else if (options.write ?? !options.dryRun) await file?.save(history);
  return settled;
}

/**
 * Describes what a package is about to publish. If it keeps no history, shapes are left out, which saves
 * decoding every schema.
 */
function offerOf(definition: Definition, muxer: Muxer, withShapes: boolean): Offer {
  const types = NAMED_KINDS.flatMap((kind) =>
    [...muxer.targets(kind)].map((target): Offered => {
      const { name, upstream, owner, options } = target;
      return {
        kind,
        name,
        type: upstream,
        provider: owner.key,
        defaultToken: tokenOf(definition.name, owner, kind, name),
        prefix: resourcePrefix(owner),
        token: options.token,
        previousTokens: options.previousTokens,
        movedFrom: options.movedFrom?.map((type) => ({
          type,
          token: tokenOf(definition.name, owner, kind, type),
        })),
        block:
          withShapes && kind !== "functions"
            ? (spellingsOf(target)?.wide ?? owner.schema[kind].get(upstream))?.block
            : undefined,
      };
    }),
  );
  const providers = [...muxer.members].map(([key, member]) => {
    const offers = (type: string): boolean => member.schema.resources.has(type);
    return [key, { stored: lockedMember(definition, member), offers }] as const;
  });
  return {
    name: definition.name,
    major: Number.parseInt(definition.version, 10),
    types,
    providers: new Map(providers),
    config: muxer.configBlock,
  };
}
