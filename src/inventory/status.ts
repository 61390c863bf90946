/**
 * Reports which release each stack's and root's resources are on, and which pins none of them needs any more.
 * Only their states are read.
 */
import { groupBy } from "../base/group-by.js";
import { TfmuxError } from "../base/index.js";
import { isExact, type Muxer, mayServe, type Target } from "../muxer/index.js";
import { statusInState, takeStamp, wasServedBy } from "../opentofu/index.js";
import { type Package, publishDefinition, retiredRoutes } from "../pulumi/package/index.js";
import { isOwn, isPending, recordOf } from "../pulumi/state/index.js";
import { redact } from "../secrets/index.js";
import { earlierReleases, type OpenedManifest, openManifest } from "./manifest.js";
import type { StateFile } from "./state/file.js";
import { managedIn } from "./state/tfstate.js";
import { findStateSources, type StateSource, type StateSourceOptions } from "./state-sources.js";

/** The resources of one type that have the same status. */
export interface TypeStatus {
  readonly type: string;
  /** The release that serves the type, or null if the manifest no longer serves it. */
  readonly servedBy: string | null;
  /** The release that last wrote their state, or null if the state does not say. */
  readonly writtenBy: string | null;
  /**
   * `settled`: the serving release has applied them, or planned no change to them. `pending`: it has not yet.
   * `retired`: the manifest no longer serves the type.
   */
  readonly standing: "settled" | "pending" | "retired";
  readonly resources: readonly string[];
}

/** The result of `tfmux status`, whose keys are those of its JSON. */
export interface Status {
  /** One entry for each stack, workspace or state file. */
  readonly sites: readonly (Pick<StateSource, "kind" | "name"> & {
    readonly types: TypeStatus[];
    readonly error?: string;
  })[];
  /**
   * The pins and retired types that no state uses. Null if some state could not be read, since that one may
   * use any of them.
   */
  readonly unused: { readonly pins: string[]; readonly retired: string[] } | null;
}

export type ResourceStatus = Omit<TypeStatus, "resources"> & {
  readonly resource: string;
  readonly token?: string;
};

/**
 * The release that most likely serves a resource. State does not say which alias a resource uses, so this is
 * the release that last had it, if that can still serve, and otherwise the type's owner.
 */
function likeliestTarget(
  muxer: Muxer,
  owner: Target | undefined,
  had: (target: Target) => boolean,
): Target | undefined {
  return owner && (muxer.releases(owner).find((one) => mayServe(one.owner) && had(one)) ?? owner);
}

function inStack(pkg: Package, state: StateFile & { engine: "pulumi" }): ResourceStatus[] {
  return state.resources
    .filter(({ provider }) => provider.name === pkg.name)
    .map(({ urn, token, open }) => {
      const saved = open();
      const target = likeliestTarget(pkg.muxer, pkg.resource(token)?.target, (one) => !isPending(one, saved));
      const record = recordOf(saved.outputs);
      return {
        resource: urn,
        token,
        type: target?.name ?? record?.type ?? token,
        servedBy: target?.owner.release.version ?? null,
        writtenBy:
          (target && isOwn(target, record) ? target.owner.release : record?.release)?.version ?? null,
        standing: !target ? "retired" : isPending(target, saved) ? "pending" : "settled",
      };
    });
}

function inTfstate(muxer: Muxer, state: StateFile & { engine: "terraform" }): ResourceStatus[] {
  return managedIn(state).flatMap(({ address, stored }): ResourceStatus[] => {
    const { stamp } = takeStamp(stored.private);
    const target = likeliestTarget(muxer, muxer.target("resources", stored.type), (one) =>
      wasServedBy(one, stored),
    );
    if (!target && !stamp) return [];
    const found = target && statusInState(muxer, target, stored);
    const standing = !found ? "retired" : found.isPending ? "pending" : "settled";
    const [servedBy, writtenBy] = [target?.owner.release, found ? found.by : stamp?.by?.release].map(
      (one) => one?.version ?? null,
    );
    return [
      {
        resource: address,
        type: stored.type,
        servedBy: servedBy ?? null,
        writtenBy: writtenBy ?? null,
        standing,
      },
    ];
  });
}

/** Reads each state and groups its resources. `used` has every type and token that any of the states has. */
export async function collectStatus(
  sources: readonly StateSource[],
  standingsIn: (state: StateFile) => ResourceStatus[],
) {
  const used = new Set<string | undefined>();
  const results: Status["sites"][number][] = [];
  for (const { kind, name, read } of sources) {
    try {
      const state = await read();
      const all = standingsIn(state);
      for (const { type, token } of all) used.add(type).add(token);
      const groups = groupBy(all, ({ type, writtenBy, standing }) => [`${type} ${writtenBy} ${standing}`]);
      const types = groups
        .sort(([a], [b]) => a.localeCompare(b))
        .flatMap(([, alike]) =>
          alike.slice(0, 1).map(({ resource: _, token: __, ...shared }) => ({
            ...shared,
            resources: alike.map(({ resource }) => resource),
          })),
        );
      results.push({ kind, name, types });
    } catch (error) {
      if (!(error instanceof TfmuxError)) throw error;
      results.push({ kind, name, types: [], error: redact(error.message) });
    }
  }

  return { sites: results, used };
}

export async function readStatus(
  options: StateSourceOptions,
): Promise<{ status: Status; current: OpenedManifest; sources: StateSource[] }> {
  const current = await openManifest(options);
  await current.muxer.close();
  const pkg = await publishDefinition(current.loaded, { write: false });
  await pkg.muxer.close();

  const sources = await findStateSources(options);
  const { sites: results, used } = await collectStatus(sources, (state) =>
    state.engine === "pulumi" ? inStack(pkg, state) : inTfstate(current.muxer, state),
  );
  const earlier = new Set([...current.providers.keys()].flatMap((key) => [...earlierReleases(current, key)]));
  const pins = current.manifest.rules.filter(
    (rule) => rule.kind === "resources" && isExact(rule) && !rule.type && earlier.has(rule.provider ?? ""),
  );
  const retired = await retiredRoutes(current.file, current.manifest.name);
  const unused = {
    pins: pins.map(({ pattern }) => pattern).filter((type) => !used.has(type)),
    retired: [...retired]
      .filter(([, tokens]) => !tokens.some((token) => used.has(token)))
      .map(([name]) => name),
  };
  return {
    status: { sites: results, unused: results.some(({ error }) => error) ? null : unused },
    current,
    sources,
  };
}
