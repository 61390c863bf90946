import { AsyncLocalStorage } from "node:async_hooks";
import { lazy } from "../base/index.js";
import { redact } from "../secrets/index.js";
import { reportThrown } from "./thrown.js";

/**
 * The provider whose code is running and, until its call has finished, the way to fail that call or add a
 * warning to it.
 */
interface Scope {
  readonly name: string;
  pending: { fail(thrown: unknown): void; readonly warnings: string[] | undefined } | undefined;
}

const scopes = new AsyncLocalStorage<Scope>();

/**
 * Runs a provider's code so that an exception in one of its callbacks rejects this promise instead of ending
 * the process. An unhandled rejection is added to `warnings`, or else printed.
 */
export function contain<T>(name: string, work: () => Promise<T>, warnings?: string[]): Promise<T> {
  watchProcess();
  return new Promise((resolve, fail) => {
    const scope: Scope = { name, pending: { fail, warnings } };
    scopes
      .run(scope, async () => work())
      .then(resolve, fail)
      .finally(() => {
        scope.pending = undefined;
      });
  });
}

/** Like `contain`, for use inside it by a caller that must see the exception in order to save state. */
export function containWithin<T>(work: () => Promise<T>): Promise<T> {
  const outer = scopes.getStore();
  return outer ? contain(outer.name, work, outer.pending?.warnings) : work();
}

/** Runs tfmux's own code from within a provider's, so that its exceptions are not reported as the provider's. */
export function uncontained<T>(work: () => T): T {
  return scopes.exit(work);
}

const watchProcess = lazy(() =>
  process.on("uncaughtException", (thrown, origin) => {
    const scope = scopes.getStore();
    if (!scope) {
      if (process.listenerCount("uncaughtException") === 1) throw thrown;
    } else if (scope.pending && origin === "uncaughtException") {
      scope.pending.fail(thrown);
    } else {
      // Nothing awaits this failure, so the call may yet succeed, and ending it could lose what it creates.
      const warning = `Provider "${scope.name}" left an error unhandled: ${redact(reportThrown(thrown))}`;
      if (scope.pending?.warnings) scope.pending.warnings.push(warning);
      else process.stderr.write(`warning: ${warning}\n`);
    }
  }),
);
