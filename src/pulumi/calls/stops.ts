/**
 * Lets one preview show every stopped resource and still fail. The engine ends a preview at its first error, and does
 * not fail for an error that a provider only logs. So each stop waits. If another stop follows, the first is logged and
 * its call succeeds. The last stop becomes the error.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { TfmuxError } from "../../base/index.js";
import type { Reporter } from "./reporter.js";

/** After this long without another call, the engine is taken to have none left. */
const QUIET_MS = 1000;
const POLL_MS = 20;

export interface Stops {
  /** Rejects, except in a preview that a later stop will fail. */
  raise(urn: string, message: string, preview: boolean): Promise<void>;
  /** Notes a call from the engine, until it is answered. */
  during<T>(call: Promise<T>): Promise<T>;
}

export function createStops(reporter: Reporter, signal: AbortSignal): Stops {
  let [raised, calls, active] = [0, 0, 0];
  return {
    async raise(urn, message, preview) {
      const own = ++raised;
      active = performance.now();
      while (preview && own === raised && !signal.aborted && performance.now() - active < QUIET_MS) {
        await sleep(POLL_MS);
        if (calls > 1) active = performance.now();
      }
      if (preview && own !== raised) return reporter.report("error", urn, message);
      throw new TfmuxError("upgrade", message);
    },
    during(call) {
      calls++;
      return call.finally(() => {
        calls--;
        active = performance.now();
      });
    },
  };
}
