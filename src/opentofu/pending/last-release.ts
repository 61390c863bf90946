/** Which release last applied a resource: its stamp says so, or failing that the manifest. */
import { attributeOf, type Value } from "../../cty/index.js";
import { isEmpty } from "../../gate/index.js";
import { type Muxer, type Release, type Route, spellingsOf, type Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { type StoredState, schemaOf, storedAttributes } from "../../upgrade/index.js";
import { type Author, type Stamp, takeStamp } from "../stamp.js";
import { stateDigest } from "./digest.js";
import { overlaid } from "./earlier-state.js";

export const authorOf = (route: Route): Author => ({
  release: route.owner.release,
  type: route.upstream,
  version: schemaOf(route).version,
});

/** Whether the serving release is the one that last applied the resource. */
export function isOwn({ owner: { release }, upstream }: Route, { by }: Stamp): boolean {
  return (
    by?.type === upstream &&
    by.release.address === release.address &&
    by.release.fingerprint === release.fingerprint
  );
}

/**
 * Whether the gate has to judge the resource. That includes one that has gone back to the release that applied it,
 * if another release has saved its state meanwhile.
 */
export const isPending = (route: Route, stamp: Stamp): boolean =>
  !isOwn(route, stamp) || stamp.upgrade !== undefined;

/** Whether the serving release has read the resource since it became pending. */
export const hasRead = ({ owner }: Route, { upgrade }: Stamp): boolean =>
  upgrade?.fingerprint === owner.release.fingerprint;

/**
 * The stamp that was found, as far as it can be trusted, with the manifest's word for the release if it names none.
 * A stamp is out of date if it says that the serving release saved the state, and its digest does not fit that state.
 * The plain provider has then changed the state, or another release has saved it without a read.
 */
export function trustedStamp(muxer: Muxer, target: Target, found: Stamp | undefined, state: Value): Stamp {
  const savedLast = found !== undefined && (found.upgrade ? hasRead(target, found) : isOwn(target, found));
  const isStale = savedLast && found.digest !== undefined && found.digest !== stateDigest(target, state);
  const stamp = isStale || !found ? { arguments: found?.arguments } : found;
  if (stamp.by) return stamp;
  const writer = muxer.presumedWriter(target);
  const presumed = { ...stamp, by: writer && { release: writer.release, type: target.upstream } };
  // Without `adoptedFrom`, the serving release is presumed only for want of an older one. That guess is not good enough
  // for state that something else is known to have changed. A stamp that has arguments and no release was found out of
  // date before.
  const isChanged = isStale || stamp.arguments !== undefined;
  return isChanged && !writer?.isStated && isOwn(target, presumed) ? stamp : presumed;
}

/**
 * Checks the manifest's word that the serving release wrote some state. If an attribute is missing from what was
 * stored, or an argument that was applied has no value any more, another release may have saved the state. The resource
 * is then pending.
 */
export function withStripped(
  target: Target,
  stamp: Stamp,
  state: Value,
  stored: StoredState | undefined,
): Stamp {
  if (isPending(target, stamp) || stored?.flatmap) return stamp;
  const { block } = spellingsOf(target)?.narrow ?? schemaOf(target);
  const isMissing = (name: string): boolean => stored !== undefined && !storedAttributes(stored).has(name);
  const isEmptied = (name: string): boolean =>
    Boolean(stamp.arguments?.get(name)) && isEmpty(attributeOf(state, name));
  const stripped = [...impliedType(block).attributes.keys()].filter(
    (name) => isMissing(name) || isEmptied(name),
  );
  if (stripped.length === 0) return stamp;
  const unread = { fingerprint: "", isRead: false, kept: new Map(), changed: [], accepted: new Map() };
  return {
    ...stamp,
    upgrade: { ...unread, version: stored?.version ?? schemaOf(target).version, isExact: true, stripped },
  };
}

/** Whether a resource in a state file is pending, and which release applied it. No provider is asked. */
export function statusInState(
  muxer: Muxer,
  target: Target,
  stored: StoredState,
): { readonly isPending: boolean; readonly by: Release | undefined } {
  const state = overlaid(schemaOf(target).block, new Map(), storedAttributes(stored));
  const stamp = trustedStamp(muxer, target, takeStamp(stored.private).stamp, state);
  return { isPending: isPending(target, stamp), by: stamp.by?.release };
}
