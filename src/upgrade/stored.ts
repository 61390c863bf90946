import { memoize, TfmuxError } from "../base/index.js";
import {
  type Json,
  type Path,
  PathSet,
  parseJson,
  selectorOf,
  stringifyJson,
  toJson,
  type Value,
} from "../cty/index.js";
import { inBothSpellings, type Release, type Route, spellingsOf } from "../muxer/index.js";
import { flaggedPaths, impliedType, type Schema, withoutWriteOnly } from "../schema/index.js";
import type { Instance, RawState } from "../shim/index.js";
import { isJsonArray, isJsonObject, type JsonObject } from "./json.js";

/** One remote object as it was stored, in terms that need neither an engine nor the schema that wrote it. */
export interface StoredState extends RawState {
  /** Absent if another bridge or the engine wrote the state. */
  readonly release?: Release;
  /** The type under the name that its provider knows. */
  readonly type: string;
  readonly private: Uint8Array;
  readonly identity?: RawState;
  /** The positions that were secret or sensitive. */
  readonly secrets: PathSet;
  /** Whether `json` is what the provider returned. If not, it was rebuilt from an engine's view of it. */
  readonly exact: boolean;
  /** Its creation failed part-way, so it has to be replaced. */
  readonly tainted?: boolean;
  /** `version` already follows the numbering that `schemaVersions` leads to, although that also lists it. */
  readonly renumbered?: boolean;
}

/** The schema that a route's resources have today. */
export function schemaOf(route: Route): Schema {
  const { owner, upstream } = route;
  const schema = spellingsOf(route)?.wide ?? owner.schema.resources.get(upstream);
  if (!schema) throw new TfmuxError("not-found", `Provider "${owner.key}" has no resource type ${upstream}.`);
  return schema;
}

/** Whether the release that serves a route is the one that wrote some state. */
export function isSameRelease({ owner: { release } }: Route, stored: StoredState): boolean {
  return stored.release?.fingerprint === release.fingerprint && stored.release.address === release.address;
}

function rawState({ version, block }: Schema, value: Value): RawState {
  return { version, json: stringifyJson(toJson(impliedType(block), withoutWriteOnly(block, value))) };
}

/** Records an instance, which must hold no unknown, as the target's provider returned it. */
export function storeState(target: Route, instance: Instance, secrets: PathSet): StoredState {
  const schema = schemaOf(target);
  const identity =
    instance.identity === null ? undefined : target.owner.schema.identities.get(target.upstream);
  return {
    ...rawState(schema, instance.state),
    release: target.owner.release,
    type: target.upstream,
    private: instance.private,
    ...(identity && { identity: rawState(identity, instance.identity) }),
    secrets: PathSet.of(secrets, flaggedPaths(schema.block, instance.state, "sensitive")),
    exact: true,
    ...(target.options.schemaVersions?.has(schema.version) && { renumbered: true }),
  };
}

/** The top-level attributes of stored state. `upgradeState` must have accepted that state. */
export const storedAttributes: (stored: StoredState) => JsonObject = memoize(
  ({ json, flatmap }: StoredState) => {
    const state = flatmap ? null : parseJson(json);
    return isJsonObject(state) ? state : new Map();
  },
);

/** The stored value at a path, or `undefined` if its release had no such attribute. A missing map key gives null. */
export function storedAt(route: Route, stored: StoredState, path: Path): Json | undefined {
  let json = inBothSpellings(route, storedAttributes(stored), { stored: true }) as Json | undefined;
  for (const step of path) {
    const selector = selectorOf(step);
    if (json === null) return null;
    if (isJsonArray(json) && typeof selector === "number") json = json[selector];
    else if (isJsonObject(json) && typeof selector === "string") json = json.get(selector);
    else return undefined;
    if (json === undefined) return typeof step === "string" ? undefined : null;
  }
  return json;
}
