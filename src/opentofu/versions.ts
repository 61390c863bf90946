import type { Route } from "../muxer/index.js";

/**
 * How far above upstream's a type's schema version is served. An engine refuses state with a higher version than
 * its provider's, so a type whose numbering was reset continues after the last number that `schemaVersions` lists.
 */
export function versionOffset({ options }: Route): number {
  return Math.max(-1, ...(options.schemaVersions?.keys() ?? [])) + 1;
}

/** A version from the engine's state as upstream counts, and whether that is in the numbering after a reset. */
export function upstreamVersion(route: Route, stored: number): { version: number; renumbered: boolean } {
  const offset = versionOffset(route);
  const renumbered = offset > 0 && stored >= offset;
  return { version: renumbered ? stored - offset : stored, renumbered };
}
