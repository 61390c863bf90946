import { type Path, ValueError } from "../cty/index.js";
import { redact } from "../secrets/index.js";
import type { Diagnosed, Diagnostic } from "../shim/index.js";
import { containWithin } from "./contain.js";
import type { Context } from "./definition.js";
import { reportInvalid } from "./results.js";
import { reportThrown } from "./thrown.js";

/** One call of a provider's function: the context that it receives, and the diagnostics that it has reported. */
export interface Session {
  readonly context: Context;
  readonly diagnostics: Diagnostic[];
}

/** When a call's signal aborts, and the reason that it then gives. */
export interface TimeLimit {
  readonly milliseconds: number;
  readonly reason: string;
}

/** The calls in flight of one provider. */
export interface Sessions {
  /** Runs `work`. What it throws becomes a diagnostic, and the answer is then `otherwise()`. */
  run<T extends object>(
    work: (session: Session) => Promise<T>,
    otherwise: () => T,
    limit?: TimeLimit,
  ): Promise<T & Diagnosed>;
  /** Aborts the signal of each call in flight. */
  stop(): void;
}

export function createSessions(): Sessions {
  const running = new Set<AbortController>();
  return {
    async run(work, otherwise, limit) {
      const controller = new AbortController();
      const diagnostics: Diagnostic[] = [];
      const report = (severity: Diagnostic["severity"]) => (message: string, path?: Path) => {
        diagnostics.push({ severity, summary: redact(String(message)), ...(path && { path }) });
      };
      const context = { signal: controller.signal, warn: report("warning"), error: report("error") };
      const timer = limit && setTimeout(() => controller.abort(new Error(limit.reason)), limit.milliseconds);
      running.add(controller);
      try {
        return { ...(await containWithin(() => work({ context, diagnostics }))), diagnostics };
      } catch (thrown) {
        if (thrown instanceof ValueError) reportInvalid(context, thrown);
        else context.error(reportThrown(thrown));
        return { ...otherwise(), diagnostics };
      } finally {
        clearTimeout(timer);
        running.delete(controller);
      }
    },
    stop() {
      for (const controller of running) controller.abort(new Error("Interrupted"));
    },
  };
}
