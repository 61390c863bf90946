import { messageOf } from "../base/index.js";
import type { Value } from "../cty/index.js";
import { ask, type Operation } from "./operation.js";

/** Timers fire at once if given more than this. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The ephemeral resources that are open. Each is renewed when its provider asks, until all are closed. */
export interface Leases {
  open(operation: Operation, config: Value): Promise<Value>;
  closeAll(): Promise<void>;
}

export function createLeases(): Leases {
  const closers: (() => Promise<void>)[] = [];

  async function open(operation: Operation, config: Value): Promise<Value> {
    const opened = await ask(operation, "open", "openEphemeral", { config });
    let bytes = opened.private;
    let timer: NodeJS.Timeout | undefined;
    let renewing: Promise<void> = Promise.resolve();
    const report = (error: unknown): void =>
      operation.warn({ severity: "warning", summary: messageOf(error) });

    async function renew(): Promise<void> {
      const renewed = await ask(operation, "renew", "renewEphemeral", { private: bytes });
      bytes = renewed.private;
      schedule(renewed.renewAt);
    }

    function schedule(at: Date | undefined): void {
      if (!at) return;
      const start = (): void => {
        renewing = renew().catch(report);
      };
      timer = setTimeout(start, Math.min(at.getTime() - Date.now(), LONGEST_TIMER)).unref();
    }

    schedule(opened.renewAt);
    closers.push(async () => {
      clearTimeout(timer);
      await renewing;
      clearTimeout(timer);
      await ask(operation, "close", "closeEphemeral", { private: bytes }).catch(report);
    });
    return opened.result;
  }

  async function closeAll(): Promise<void> {
    // A later one may have been opened with the result of an earlier one.
    for (const close of closers.splice(0).reverse()) await close();
  }

  return { open, closeAll };
}
