import { assemble, type LoadedDefinition, parseRetiredProvider } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { isSameRelease, type Member, type Muxer } from "../../muxer/index.js";
import type { History, Offer } from "../../naming/index.js";
import { describeRelease } from "../../upgrade/index.js";
import type { PublishOptions } from "./types.js";

/**
 * Returns a lookup of the schema with which each resource type was last published. Releases that have left
 * the manifest are downloaded.
 */
export async function earlierSchemas(
  loaded: LoadedDefinition,
  muxer: Muxer,
  history: History,
  options: PublishOptions,
): Promise<Offer["publishedBlock"]> {
  if (history.major !== Number.parseInt(loaded.definition.version, 10)) return undefined;
  const inUse = new Set(
    Object.values(history.resources ?? {}).flatMap(({ provider, retired }) => (retired ? [] : [provider])),
  );
  const owners = new Map<string, Member | undefined>();
  for (const [key, provider] of Object.entries(history.providers).filter(([key]) => inUse.has(key))) {
    const current = [...muxer.members.values()].find(({ release }) =>
      isSameRelease(provider.release, release),
    );
    owners.set(key, current ?? (await openDropped(loaded, provider, options)));
  }
  return (name, { provider, type = name, retired }) => {
    const owner = retired ? undefined : owners.get(provider);
    const target = muxer.target("resources", name);
    return owner === target?.owner && type === target?.upstream
      ? undefined
      : owner?.schema.resources.get(type)?.block;
  };
}

async function openDropped(
  loaded: LoadedDefinition,
  stored: unknown,
  options: PublishOptions,
): Promise<Member | undefined> {
  const provider = parseRetiredProvider(stored);
  const muxer = await assemble({ ...loaded.definition, retired: [provider] }, { ...options, ...loaded });
  try {
    return await muxer.retired[0]?.member();
  } catch (error) {
    if (!(error instanceof TfmuxError)) throw error;
    options.warn?.(
      `The package was last published from ${describeRelease(provider.release)}, which cannot be read, so the SDK lacks any output that only that release had. ${error.message}`,
    );
    return undefined;
  } finally {
    await muxer.close();
  }
}
