/**
 * A refresh may read back a secret that another resource was given. tfmux learns that secret from the other resource's
 * own refresh, and the engine sends those in no useful order. So a refresh that finds new text waits for the others
 * before it decides what is secret. The engine does not say how many there are, so the wait ends when none has been
 * running for a moment.
 */
import { setTimeout as sleep } from "node:timers/promises";

const QUIET_MS = 250;
const POLL_MS = 20;

export interface Refreshes {
  /** Runs one resource's refresh. */
  run<T>(refresh: () => Promise<T>): Promise<T>;
  /** Called from within a refresh. Resolves once every other one has ended, or is waiting too. */
  waitForOthers(): Promise<void>;
}

export function createRefreshes(signal: AbortSignal): Refreshes {
  let [running, lastEnded] = [0, 0];
  /** All that wait share this, so that they go on together. */
  let quiet: Promise<void> | undefined;

  function ended(): void {
    running--;
    lastEnded = performance.now();
  }

  async function untilQuiet(): Promise<void> {
    do await sleep(POLL_MS);
    while (!signal.aborted && (running > 0 || performance.now() - lastEnded < QUIET_MS));
    quiet = undefined;
  }

  return {
    run(refresh) {
      running++;
      return refresh().finally(ended);
    },
    async waitForOthers() {
      ended();
      quiet ??= untilQuiet();
      await quiet;
      running++;
    },
  };
}
