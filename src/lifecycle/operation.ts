import { type ErrorCode, redact, TfmuxError } from "../base/index.js";
import { formatPath, type Path, type PathSet } from "../cty/index.js";
import type { RoutedCall, Target } from "../muxer/index.js";
import type { Violation } from "../objchange/index.js";
import type { Diagnosed, Diagnostic, Request, Response } from "../shim/index.js";

/** How a provider's breach of the plan and apply contract is treated. */
export type Severity = "off" | "warn" | "error";

/** What one step of the lifecycle works on, and how it speaks to the user. */
export interface Operation {
  readonly target: Target;
  readonly checks: Severity;
  /** Where the configuration and the prior state are secret. Messages withhold these. */
  readonly secrets: PathSet;
  /** Once aborted, no further change is applied. */
  readonly signal?: AbortSignal;
  warn(diagnostic: Diagnostic): void;
  /** A path as the user knows it. */
  name(path: Path): string;
}

/** An operation that names paths as Terraform does. */
export function plainOperation(target: Target, secrets: PathSet, warn: Operation["warn"]): Operation {
  return {
    target,
    secrets,
    warn,
    checks: "warn",
    name: (path) => formatPath(path, (at) => secrets.covers(at)),
  };
}

/** The provider, for messages. */
export function describeProvider({ owner }: Target): string {
  return `provider "${owner.key}" (${owner.release.address} ${owner.release.version})`;
}

/** A diagnostic as one piece of text. */
export function describeDiagnostic(operation: Operation, { path, summary, detail }: Diagnostic): string {
  const where = path?.length ? operation.name(path) : "";
  return redact([where, summary, detail].filter(Boolean).join(": "));
}

/** Passes on the warnings among the diagnostics, and returns the errors. */
export function triage(operation: Operation, { diagnostics }: Diagnosed): Diagnostic[] {
  for (const diagnostic of diagnostics) if (diagnostic.severity === "warning") operation.warn(diagnostic);
  return diagnostics.filter(({ severity }) => severity === "error");
}

/** The error for a step that failed; `doing` is a verb such as "plan". */
export function failure(
  operation: Operation,
  doing: string,
  errors: readonly Diagnostic[],
  code: ErrorCode = "provider",
): TfmuxError {
  const lines = errors.map((error) => describeDiagnostic(operation, error));
  const reasons = lines.length === 1 ? ` ${lines[0]}` : lines.map((line) => `\n  * ${line}`).join("");
  const { target } = operation;
  return new TfmuxError(code, `${describeProvider(target)} could not ${doing} ${target.upstream}:${reasons}`);
}

/** Makes a call whose answer is of no use beside an error. */
export async function ask<K extends RoutedCall>(
  operation: Operation,
  doing: string,
  name: K,
  request: Omit<Request<K>, "type">,
): Promise<Response<K>> {
  const response = await operation.target.call(name, request);
  const errors = triage(operation, response);
  if (errors.length > 0) throw failure(operation, doing, errors);
  return response;
}

/** Reports violations of the contract at the manifest's severity, and returns those that are errors. */
export function judge(operation: Operation, what: string, violations: readonly Violation[]): Diagnostic[] {
  const diagnostics = violations.map(
    ({ path, message }): Diagnostic => ({
      severity: operation.checks === "error" ? "error" : "warning",
      path,
      summary: `${describeProvider(operation.target)} produced ${what} for ${operation.target.upstream}`,
      detail: `${message}. This is a bug in that provider; please report it there.`,
    }),
  );
  return triage(operation, { diagnostics });
}
