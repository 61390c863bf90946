/** Which release serves which data sources, in a form that is short enough to store with every resource. */
import { sha256, TfmuxError } from "../base/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";
import type { Kind } from "../schema/index.js";

/** A release that serves types of one kind, with a digest of their names. */
export interface SourceRoute {
  readonly kind: Kind;
  readonly release: Release;
  readonly names: string;
}

/** The target that the configured alias picks. While the alias is unknown, that is the manifest's own. */
function servingOf(muxer: Muxer, target: Target): Target {
  try {
    return muxer.serving(target) ?? target;
  } catch (error) {
    if (error instanceof TfmuxError) return target;
    throw error;
  }
}

export function routesOf(muxer: Muxer, kind: Kind): SourceRoute[] {
  const served = new Map<Release, string>();
  for (const target of muxer.targets(kind)) {
    const { release } = servingOf(muxer, target).owner;
    served.set(release, `${served.get(release) ?? ""} ${target.name}`);
  }
  return [...served].map(([release, names]) => ({ kind, release, names: sha256(names).slice(0, 8) }));
}

const encodeRoute = ({ kind, release, names }: SourceRoute): string =>
  [kind, release.address, release.version, release.fingerprint, names].join(" ");

export const encodeRouting = (routes: readonly SourceRoute[]): string => routes.map(encodeRoute).join(", ");

/**
 * The releases that may have served a target under a stored routing, if it has moved since: those of its provider that
 * no longer serve the same types. A damaged entry is skipped.
 */
export function formerServers(target: Target, stored: string, routes: readonly SourceRoute[]): Release[] {
  const unchanged = routes.map(encodeRoute);
  return stored.split(", ").flatMap((entry) => {
    const [kind, address, version = "", fingerprint = "", names] = entry.split(" ");
    const isOfTarget =
      kind === target.kind && address === target.owner.release.address && names !== undefined;
    return isOfTarget && !unchanged.includes(entry) ? [{ address, version, fingerprint }] : [];
  });
}
