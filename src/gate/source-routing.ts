/** Which release serves which data sources, in a form that is short enough to store with every resource. */
import { sha256, TfmuxError } from "../base/index.js";
import type { Muxer, Release, Target } from "../muxer/index.js";

/** A release that serves data sources, with a digest of their names. */
export interface SourceRoute {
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

export function routingOf(muxer: Muxer): SourceRoute[] {
  const served = new Map<Release, string>();
  for (const target of muxer.targets("dataSources")) {
    const { release } = servingOf(muxer, target).owner;
    served.set(release, `${served.get(release) ?? ""} ${target.name}`);
  }
  return [...served].map(([release, names]) => ({ release, names: sha256(names).slice(0, 8) }));
}

const encodeRoute = ({ release, names }: SourceRoute): string =>
  [release.address, release.version, release.fingerprint, names].join(" ");

export const encodeRouting = (routes: readonly SourceRoute[]): string => routes.map(encodeRoute).join(", ");

/** The releases in a stored routing that no longer serve the same data sources. A damaged entry is skipped. */
export function releasesChangedSince(stored: string, routes: readonly SourceRoute[]): Release[] {
  const unchanged = routes.map(encodeRoute);
  return stored.split(", ").flatMap((entry) => {
    const [address = "", version = "", fingerprint = "", names] = entry.split(" ");
    return names === undefined || unchanged.includes(entry) ? [] : [{ address, version, fingerprint }];
  });
}
