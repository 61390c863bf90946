import type { Route } from "../muxer/index.js";

/**
 * What is added to a type's schema version before the engine sees it. An engine refuses state whose version is higher
 * than its provider's, so if upstream has reset its numbering, the served numbers go on after the last one that
 * `schemaVersions` lists.
 */
export function versionOffset({ options }: Route): number {
  return Math.max(-1, ...(options.schemaVersions?.keys() ?? [])) + 1;
}

/** Turns a version from the engine's state into upstream's. `renumbered` says that it is from after a reset. */
export function upstreamVersion(route: Route, stored: number): { version: number; renumbered: boolean } {
  const offset = versionOffset(route);
  const renumbered = offset > 0 && stored >= offset;
  return { version: renumbered ? stored - offset : stored, renumbered };
}
