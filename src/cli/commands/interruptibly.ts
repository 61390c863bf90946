import { TfmuxError } from "../../base/index.js";

/** Runs `work` with a signal that Ctrl-C aborts, so that it can clean up or undo. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new TfmuxError("cancelled", "Interrupted."));
  process.once("SIGINT", abort).once("SIGTERM", abort);
  return work(controller.signal).finally(() => process.off("SIGINT", abort).off("SIGTERM", abort));
}
