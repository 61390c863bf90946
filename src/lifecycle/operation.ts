import { type ErrorCode, TfmuxError } from "../base/index.js";
import { type Path, PathSet, type Value } from "../cty/index.js";
import type { RoutedCall, Target } from "../muxer/index.js";
import type { Violation } from "../objchange/index.js";
import { redact } from "../secrets/index.js";
import type { Diagnosed, Diagnostic, Request, Response } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { type Secrecy, secretPaths } from "./secrecy.js";

/** How a provider's breach of the plan and apply contract is treated. */
export type Severity = "off" | "warn" | "error";

/** The type that one step of the lifecycle works on, and how the step reports to the user. */
export interface Operation {
  readonly target: Target;
  readonly checks: Severity;
  /** What is secret in the configuration and the prior state. Messages withhold it. */
  readonly secrecy: Secrecy;
  /** Once aborted, no further change is applied. */
  readonly signal?: AbortSignal;
  warn(diagnostic: Diagnostic): void;
  /** A path as the user knows it. */
  name(path: Path): string;
  /** A provider's message, with the attributes that it mentions named as the user knows them. */
  reword?(text: string): string;
}

/** The provider, for messages. */
export function describeProvider({ owner }: Target): string {
  return `provider "${owner.key}" (${owner.release.address} ${owner.release.version})`;
}

/** A diagnostic as one piece of text. */
export function describeDiagnostic(operation: Operation, { path, summary, detail }: Diagnostic): string {
  const where = path?.length ? operation.name(path) : "";
  // Secrets are hidden first, since one that was reworded would no longer be recognised.
  const text = redact([summary, detail].filter(Boolean).join(": "));
  return [redact(where), operation.reword?.(text) ?? text].filter(Boolean).join(": ");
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

/** Calls the provider, passes on its warnings, and throws if it reports an error. */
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

/**
 * Runs a check of the contract on some values, reports its violations at the manifest's severity, and returns
 * those that are errors.
 */
export function checkContract(
  operation: Operation,
  what: string,
  values: readonly Value[],
  check: (secrets: PathSet) => readonly Violation[],
): Diagnostic[] {
  // Finding every copy of a secret is slow, so it is done only if there is a violation to report.
  if (operation.checks === "off" || check(PathSet.none).length === 0) return [];
  const violations = check(secretPaths(schemaOf(operation.target).block, values, operation.secrecy));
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
