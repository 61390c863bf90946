/** Tells whether the serving release has taken a resource over yet, and which of its stored states to use. */
import type { Release, Route } from "../../muxer/index.js";
import { isSameRelease, type StoredState, schemaOf } from "../../upgrade/index.js";
import { type Properties, reveal } from "../values/index.js";
import { memoryOf, recordOf } from "./state.js";
import type { Saved } from "./types.js";

/**
 * The input that names the last release to plan no change for a resource. It is an input because the engine
 * saves inputs after a step that changes nothing, but not for a resource that is stopped, not targeted or only
 * refreshed.
 */
const MARK = "__tfmuxSettled";

/** The input that says which releases served the data sources when the resource was last planned. */
export const SOURCES_MARK = "__tfmuxSources";

/**
 * The largest state that a record may hold, in bytes. The engine allows 400 MiB in one message, and an Update
 * carries each value four times: in the old inputs, the new inputs, the outputs and the record.
 */
export const LARGEST_STATE = 96 * 2 ** 20;

/** How many earlier states a record keeps. The oldest is always among them, since every later release can read it. */
const MOST_EARLIER = 3;

const markOf = ({ owner: { release }, upstream }: Route): string =>
  `${release.address}@${release.fingerprint}/${upstream}`;

/** Whether a state was written by the serving release, for the route's type. */
export function isOwn(route: Route, stored: StoredState | undefined): boolean {
  return stored?.type === route.upstream && isSameRelease(route, stored);
}

/** Whether a resource is pending: the serving release has neither applied it nor planned no change to it. */
export function isPending(route: Route, { outputs, inputs }: Omit<Saved, "id">): boolean {
  if (memoryOf(outputs).isUnfinished) return true;
  return !isOwn(route, recordOf(outputs)) && reveal(inputs.get(MARK)) !== markOf(route);
}

/** The release that the mark names. The mark has only a fingerprint, from which the version to show is derived. */
export function markedRelease(inputs: Properties): Release | undefined {
  const [, address, fingerprint] = /^([^@]+)@(.+)\/[^/]+$/.exec(String(reveal(inputs.get(MARK)))) ?? [];
  if (address === undefined || fingerprint === undefined) return undefined;
  return { address, fingerprint, version: fingerprint.replace(/([0-9a-f]{12})[0-9a-f]{52}/g, "$1") };
}

export function withMark(route: Route, inputs: Properties): Properties {
  return new Map(inputs).set(MARK, markOf(route));
}

export function withoutMark(inputs: Properties): Properties {
  return inputs.has(MARK) ? new Map([...inputs].filter(([key]) => key !== MARK)) : inputs;
}

/**
 * Chooses the state to plan from, and returns the older ones with it. That is the latest state, unless the type
 * was rolled back to a release that wrote an earlier one, or that can read only an earlier one.
 */
export function chooseStored(
  route: Route,
  earlier: readonly StoredState[],
  latest: StoredState,
): { stored: StoredState; earlier: readonly StoredState[] } {
  const identities = route.owner.schema.identities;
  const fits = ({ type, version, identity }: StoredState): boolean =>
    type === route.upstream &&
    (version <= schemaOf(route).version || route.options.schemaVersions?.has(version) === true) &&
    (!identity || identity.version <= (identities.get(type)?.version ?? identity.version));
  const all = [...earlier, latest];
  const own = all.findLastIndex((stored) => isOwn(route, stored));
  const index = earlier.length === 0 ? -1 : own >= 0 ? own : all.findLastIndex(fits);
  const chosen = all[index];
  if (!chosen || chosen === latest) return { stored: latest, earlier };
  return { stored: { ...chosen, tainted: latest.tainted }, earlier: all.slice(0, index) };
}

/**
 * The earlier states to keep beside `next`. One that equals its successor is dropped, and all are if the record
 * would be too large.
 */
export function keptForRollback(earlier: readonly StoredState[], next: StoredState): StoredState[] {
  const kept = earlier.filter((one, index) => {
    const { type, version, json, identity } = earlier[index + 1] ?? next;
    return (
      one.type !== type ||
      one.version !== version ||
      one.json !== json ||
      one.identity?.version !== identity?.version
    );
  });
  if ([...kept, next].reduce((sum, { json }) => sum + json.length, 0) > LARGEST_STATE) return [];
  return kept.length > MOST_EARLIER ? kept.toSpliced(1, kept.length - MOST_EARLIER) : kept;
}
