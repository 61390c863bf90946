/**
 * Works out the state that a pending resource would have under its earlier release. The engine keeps only the upgraded
 * state.
 */
import { TfmuxError } from "../../base/index.js";
import {
  attributeOf,
  dynamicType,
  fromJson,
  type Json,
  type ObjectValue,
  PathSet,
  type Value,
  ValueError,
} from "../../cty/index.js";
import { type Earlier, isEmpty, refit } from "../../gate/index.js";
import { inBothSpellings, type Muxer, type Target } from "../../muxer/index.js";
import { type Block, impliedType } from "../../schema/index.js";
import type { Instance } from "../../shim/index.js";
import {
  describeRelease,
  type JsonObject,
  type StoredState,
  schemaOf,
  storedAttributes,
  storeState,
  upgradeState,
  withoutUndeclared,
} from "../../upgrade/index.js";
import type { Stamp } from "../stamp.js";
import { stateDigest } from "./digest.js";

/** A pending resource, as one call of the engine shows it. */
export interface Pending {
  readonly target: Target;
  readonly stamp: Stamp;
  /** The object after the serving release's upgrader, with no stamp in its private bytes. */
  readonly prior: Instance;
  /**
   * What the engine had stored, if the upgrader changed it. `ambiguous` if the upgrader turned several different states
   * into this one.
   */
  readonly original: StoredState | "ambiguous" | undefined;
}

export interface EarlierState extends Earlier {
  /** False if the state was worked out from upgraded state, and so may have the upgrader's changes in it. */
  readonly isExact: boolean;
  /** The attributes that are null here only for want of their values. See `strippedFrom`. */
  readonly stripped: readonly string[];
}

export const SAVED_UNREAD =
  "The state that the earlier release wrote is gone: the engine saved the upgraded one without a read, as `import` and `-refresh=false` do.";

/** What the engine had stored. */
export function storedOf({ target, prior, original }: Pending): StoredState {
  return typeof original === "object" ? original : storeState(target, prior, PathSet.none);
}

/**
 * The attributes of the earlier release that the engine has removed from the state. It does that to any attribute
 * that the serving release lacks, before a provider sees the state. If a later release or a revert brings the attribute
 * back, it is null, whatever the object has.
 */
function strippedFrom(
  { stamp: { upgrade } }: Pending,
  earlier: Block,
  stored: JsonObject,
  state: Value,
): string[] {
  return [...impliedType(earlier).attributes.keys()].filter(
    (name) => (!stored.has(name) || upgrade?.stripped.includes(name)) && isEmpty(attributeOf(state, name)),
  );
}

/** Lays stored attributes over a state. One that the block lacks, or whose value does not fit its type, is skipped. */
export function overlaid(block: Block, state: Value, ...layers: readonly JsonObject[]): Value {
  const { attributes } = impliedType(block);
  const result = new Map(state as ObjectValue);
  for (const [name, json] of layers.flatMap((layer): [string, Json][] => [...layer])) {
    const type = attributes.get(name) ?? dynamicType;
    try {
      if (attributes.has(name)) result.set(name, fromJson(type, withoutUndeclared(type, json)));
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
    }
  }
  return result;
}

/**
 * Opens the earlier release, and gives the state that it would have. Throws a `TfmuxError` if the release is not known,
 * or cannot be had.
 */
export async function earlierState(muxer: Muxer, pending: Pending): Promise<EarlierState> {
  const { target, stamp, prior, original } = pending;
  const { by, upgrade } = stamp;
  if (!by) throw new TfmuxError("not-found", "The state does not say which release wrote it.");
  const earlier = await muxer.earlier(target, by.release, by.type);
  if (!earlier) throw new TfmuxError("not-found", `${describeRelease(by.release)} has no ${by.type}.`);
  const { block, version } = schemaOf(earlier);
  const stored = storedOf(pending);
  const attributes = storedAttributes(stored);
  const found = (state: Value, isExact: boolean): EarlierState => ({
    target: earlier,
    instance: { state: inBothSpellings(earlier, state), private: prior.private, identity: null },
    isExact: isExact && original !== "ambiguous",
    stripped: strippedFrom(pending, block, attributes, inBothSpellings(earlier, state)),
  });

  const own = impliedType(earlier.owner.schema.resources.get(earlier.upstream)?.block ?? block).attributes;
  if (!upgrade && stored.version <= version && [...attributes.keys()].every((name) => own.has(name))) {
    const { instance } = await upgradeState(earlier, { ...stored, type: earlier.upstream });
    return found(instance.state, true);
  }
  // A later release has saved the state. After a read, the stamp lists the differences. Without one, as after `import`,
  // only the digest can tell whether the state is still the same.
  const projected = refit(schemaOf(target).block, block, prior.state).value;
  const state = overlaid(block, projected, attributes, upgrade?.kept ?? new Map());
  const isExact = upgrade
    ? upgrade.isExact && upgrade.version === stored.version
    : stamp.digest === stateDigest(earlier, state);
  return found(state, isExact);
}
