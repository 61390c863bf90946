import {
  assemble,
  type Definition,
  type LoadedDefinition,
  parseRetiredProvider,
  pinnedMember,
} from "../../assembly/index.js";
import { type Muxer, spellingsOf } from "../../muxer/index.js";
import { describeChanges, NAMED_KINDS, type Offer, type Offered, publish } from "../../naming/index.js";
import { earlierSchemas } from "./earlier-schemas.js";
import { openHistory } from "./history-file.js";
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
  const { manifestFile, definition: plain } = loaded;
  const file = manifestFile === undefined ? undefined : await openHistory(manifestFile, plain.name);
  let muxer = await assemble(plain, { ...options, ...loaded });
  try {
    const publishedBlock = file?.history && (await earlierSchemas(loaded, muxer, file.history, options));
    const offer = { ...offerOf(plain, muxer, file !== undefined), publishedBlock };
    const { history, published, retiredProviders } = publish(offer, file?.history);
    const retired = retiredProviders.map(parseRetiredProvider);
    const definition: Definition = { ...plain, published, ...(retired.length > 0 && { retired }) };
    if (retired.length > 0) {
      // The retired providers are known only after assembling, and a muxer cannot take them later, so it is made again.
      await muxer.close();
      muxer = await assemble(definition, { ...options, ...loaded });
    }
    if (options.write ?? !options.dryRun) await file?.save(history);
    return { definition, muxer, unrecorded: file?.history ? describeChanges(file.history, history) : [] };
  } catch (error) {
    await muxer.close();
    throw error;
  }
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
    return [key, { stored: pinnedMember(definition, member), offers }] as const;
  });
  return {
    name: definition.name,
    major: Number.parseInt(definition.version, 10),
    types,
    providers: new Map(providers),
    config: muxer.configBlock,
  };
}
