/** Which release a resource comes from, by its stamp as far as that can be believed, or else by the manifest. */
import type { Value } from "../../cty/index.js";
import type { Muxer, Release, Route, Target } from "../../muxer/index.js";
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

/** Also after going back to the release that applied it, since the state is then what another release made of it. */
export const isPending = (route: Route, stamp: Stamp): boolean =>
  !isOwn(route, stamp) || stamp.upgrade !== undefined;

/** Whether the serving release has read the resource since it became pending. */
export const hasRead = ({ owner }: Route, { upgrade }: Stamp): boolean =>
  upgrade?.fingerprint === owner.release.fingerprint;

/**
 * What is known of a resource's past. If a stamp says that the serving release saved the state, and the state is
 * another, then something else has had it since: the plain provider, or another build that saved it without a read.
 */
export function standingOf(muxer: Muxer, target: Target, found: Stamp | undefined, state: Value): Stamp {
  const savedLast = found !== undefined && (found.upgrade ? hasRead(target, found) : isOwn(target, found));
  const isStale = savedLast && found.digest !== undefined && found.digest !== stateDigest(target, state);
  const stamp = isStale || !found ? { arguments: found?.arguments } : found;
  if (stamp.by) return stamp;
  const writer = muxer.presumedWriter(target);
  const presumed = { ...stamp, by: writer && { release: writer.release, type: target.upstream } };
  // That the manifest has no older release does not explain state that has changed behind its stamp.
  return isStale && !writer?.isStated && isOwn(target, presumed) ? stamp : presumed;
}

/** How a resource in a state file stands, without asking any provider. */
export function standingInState(
  muxer: Muxer,
  target: Target,
  stored: StoredState,
): { readonly isPending: boolean; readonly by: Release | undefined } {
  const { block } = schemaOf(target);
  const stamp = standingOf(
    muxer,
    target,
    takeStamp(stored.private).stamp,
    overlaid(block, new Map(), storedAttributes(stored)),
  );
  return { isPending: isPending(target, stamp), by: stamp.by?.release };
}
