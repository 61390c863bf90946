import { createSources, type Sources } from "../../gate/index.js";
import { createLeases, type Leases } from "../../lifecycle/index.js";
import { DISTINCTIVE, SecretFinder } from "../../secrets/index.js";
import type { Package } from "../package/index.js";
import type { Properties } from "../values/index.js";
import type { Assessment } from "./assessment.js";
import { createRefreshes, type Refreshes } from "./refreshes.js";
import type { Reporter } from "./reporter.js";
import { createStops, type Stops } from "./stops.js";
import { createSurvivors, type Survivors } from "./survivors.js";

/** What the calls to one parameterized plugin share. */
export interface Session {
  readonly pkg: Package;
  readonly reporter: Reporter;
  readonly leases: Leases;
  /** The secret texts of the provider's configuration. */
  readonly secrets: Set<string>;
  /** The secrets of every resource that this run has seen, since another resource may read one back. */
  readonly seen: SecretFinder;
  /** Aborted when the engine cancels the run. */
  readonly signal: AbortSignal;
  /**
   * The resources whose last call was a refresh, and which release read them. The engine follows a refresh with a Diff
   * that is only for display, and nothing in that request tells it from the Diff before a change.
   */
  readonly refreshed: Map<string, "read" | "earlier" | "skipped">;
  /** The resources whose Diff led to an Update that must write nothing, with what that Diff was given. */
  readonly unwritten: Map<string, { outputs: Properties; news: Properties; assessment: Assessment }>;
  /**
   * The resources whose Diff asked for a replacement, until the old object is deleted. The new one is known to be
   * another object.
   */
  readonly replaced: Set<string>;
  /** The objects that this run has begun to delete. */
  readonly deleted: Set<string>;
  readonly refreshes: Refreshes;
  readonly sources: Sources;
  readonly stops: Stops;
  readonly survivors: Survivors;
}

/** `run` names the engine's run, once that is known. */
export function createSession(
  pkg: Package,
  reporter: Reporter,
  signal: AbortSignal,
  run: () => string | undefined = () => undefined,
): Session {
  return {
    pkg,
    reporter,
    signal,
    leases: createLeases(),
    secrets: new Set(),
    seen: new SecretFinder(),
    refreshed: new Map(),
    unwritten: new Map(),
    replaced: new Set(),
    deleted: new Set(),
    refreshes: createRefreshes(signal),
    sources: createSources(pkg.muxer, ["dataSources", "resources"]),
    stops: createStops(reporter, signal),
    survivors: createSurvivors(run),
  };
}

/** Remembers one resource's secrets, in case another reads them back. Short ones would match by chance. */
export function noteSecrets({ seen }: Session, texts: Iterable<string>): void {
  for (const text of texts) if (text.length >= DISTINCTIVE) seen.add(text);
}
