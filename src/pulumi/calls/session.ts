import type { Leases } from "../../lifecycle/index.js";
import type { Package } from "../package/index.js";

/** Shows messages to the user, through the engine. */
export interface Reporter {
  report(severity: "info" | "warning", urn: string, message: string): void;
}

/** What the calls to one parameterized plugin share. */
export interface Session {
  readonly pkg: Package;
  readonly reporter: Reporter;
  readonly leases: Leases;
  /** Aborted when the engine cancels the run. */
  readonly signal: AbortSignal;
  /**
   * The resources whose last call was a refresh. The engine follows one with a Diff that only serves its
   * display, and that nothing else tells from the Diff before a change. `held`: the refresh kept the old state.
   */
  readonly refreshed: Map<string, "read" | "held">;
}
