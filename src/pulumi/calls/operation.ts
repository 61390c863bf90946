import { type Path, PathSet } from "../../cty/index.js";
import { describeDiagnostic, type Operation, type Secrecy } from "../../lifecycle/index.js";
import type { Target } from "../../muxer/index.js";
import type { Shape } from "../../naming/index.js";
import { redact } from "../../secrets/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { type Loss, type Properties, propertyPath, withPulumiNames } from "../values/index.js";
import { noteSecrets, type Session } from "./session.js";

/** An input that the engine should report against its property. */
export interface Failure {
  readonly property: string;
  readonly reason: string;
}

export type Invoked = { readonly result: Properties } | { readonly failures: readonly Failure[] };

export const NO_SECRETS: Secrecy = { paths: [], texts: new Set() };

const LOSSES = {
  rounded:
    "Pulumi's numbers cannot hold this one, so the output is rounded. The provider still gets it exactly.",
  truncated:
    "This is published as one item, so the output shows only the first of several. All are kept in state.",
};

/** An operation whose messages use Pulumi's names. They are about the resource `urn`, or the stack if that is empty. */
export function createOperation(
  session: Session,
  { target, shape, urn }: { target: Target; shape: Shape; urn: string },
  secrecy: Secrecy,
): Operation {
  const { pkg, reporter, signal } = session;
  noteSecrets(session, secrecy.texts);
  const operation: Operation = {
    target,
    secrecy,
    signal,
    checks: pkg.definition.checks,
    name: (path: Path) => redact(propertyPath(shape, path, PathSet.of(secrecy.paths))),
    reword: (text) => withPulumiNames(shape, text),
    warn: (diagnostic) => reporter.report("warning", urn, describeDiagnostic(operation, diagnostic)),
  };
  return operation;
}

/** Errors about inputs, each against its property. */
export function toFailures(shape: Shape, secrets: PathSet, errors: readonly Diagnostic[]): Failure[] {
  return errors.map(({ summary, detail, path }) => {
    return {
      property: redact(propertyPath(shape, path ?? [], secrets)),
      reason: withPulumiNames(shape, redact(detail ? `${summary}: ${detail}` : summary)),
    };
  });
}

/** Warns wherever an output holds less than the provider returned. */
export function warnOfLoss(operation: Operation): (loss: Loss) => void {
  return ({ path, kind }) => operation.warn({ severity: "warning", path, summary: LOSSES[kind] });
}
