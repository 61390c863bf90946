/** The differences from Terraform that are accepted. docs/compatibility.md lists each, with its reason. */
import { type Call, type CallKind, render } from "../recording/index.js";
import type { CaseStep } from "./case.js";
import type { State } from "./side.js";

/** The ways through tfmux: under Pulumi, or as a provider of the reference engine itself. */
export type Subject = "pulumi" | "engine";

/** What need not agree during one step. */
export interface Allowance {
  /** The call without the parts that may differ. */
  relax(call: Call): Call;
  /** Whether tfmux may leave out this call of the reference's. */
  mayOmit(call: Call): boolean;
  /** Whether tfmux may make this call although the reference did not. */
  mayAdd(call: Call): boolean;
}

const asProvider = (step: CaseStep): Allowance => ({
  relax: (call) => call,
  // A provider is configured when it is first used.
  mayOmit: ({ kind }) => kind === "configure",
  // The gate plans a pending resource again with its edits undone, as a control.
  mayAdd: ({ kind }) => step.do === "switch" && kind === "plan",
});

function without(call: Call, ...parts: string[]): Call {
  const kept = Object.entries(call.request).filter(([part]) => !parts.includes(part));
  return { ...call, request: Object.fromEntries(kept) };
}

function withoutIgnored(call: Call, step: CaseStep): Call {
  const resources = Object.values(("resources" in step && step.resources) || {});
  const ignored = resources.flatMap(({ type, ignoreChanges = [] }) =>
    type === call.type ? ignoreChanges : [],
  );
  const { config = "null" } = call.request;
  if (ignored.length === 0 || typeof config === "string") return call;
  const kept = Object.entries(config).filter(([name]) => !ignored.includes(name));
  return { ...call, request: { ...call.request, config: Object.fromEntries(kept) } };
}

function underPulumi(step: CaseStep, reference: readonly Call[], replacing: readonly State[]): Allowance {
  const objectOf = ({ type, request }: Call): string => `${type} ${render(request.prior ?? request.state)}`;
  const isDelete = ({ request }: Call): boolean => (request.proposed ?? request.planned) === "null";
  const ofKind = (wanted: CallKind): Call[] => reference.filter(({ kind }) => kind === wanted);
  const plans = ofKind("plan");
  const destroyPlanned = new Set(plans.filter(isDelete).map(objectOf));
  const changePlanned = new Set(plans.filter((call) => !isDelete(call)).map(objectOf));
  const replaced = new Set(
    ofKind("apply")
      .filter(isDelete)
      .map(objectOf)
      .filter((one) => changePlanned.has(one)),
  );
  // What a failed create left is replaced without a plan to update it.
  for (const { type, attributes } of replacing) replaced.add(`${type} ${render(attributes)}`);
  const imported = new Set(ofKind("import").map(({ type }) => type));
  const moved = new Set(ofKind("move").map(({ type }) => type));

  return {
    relax(call) {
      // The halves of a replacement are separate calls in Pulumi, so neither gets what the other's plan returned.
      if (call.kind === "plan" && call.request.prior === "null") return without(call, "private", "identity");
      if (call.kind !== "apply" && call.kind !== "validate") return call;
      // The engine puts old values at ignored paths before tfmux sees the inputs. Terraform does so only in plans.
      if (!isDelete(call)) return withoutIgnored(call, step);
      if (replaced.has(objectOf(call))) return without(call, "private", "identity");
      // Terraform passes an identity to a delete only by way of a destroy plan.
      return destroyPlanned.has(objectOf(call)) ? call : without(call, "identity");
    },
    mayOmit(call) {
      const { kind, type } = call;
      // Terraform also validates before it knows any reference, and in commands that run no Pulumi program.
      if (kind === "configure" || kind === "validate") return true;
      if (kind === "data") return step.do !== "apply";
      // Terraform upgrades what a move returned; OpenTofu does not.
      if (kind === "upgrade" && moved.has(type)) return true;
      // It also upgrades what it has just read, before it deletes that for a replacement.
      if (kind === "upgrade") return step.do === "switch" && replaced.has(objectOf(call));
      // A dependent that the engine has found must be replaced too is not planned as an update again.
      if (
        kind === "plan" &&
        replaced.has(objectOf(call)) &&
        render(call.request.config).includes("(unknown)")
      )
        return true;
      // Only a resource whose release has changed is read before it is planned.
      return step.do === "switch" && (kind === "plan" || kind === "read");
    },
    mayAdd(call) {
      const { kind, type } = call;
      // Pulumi decides on a replacement anew once values are known, and its delete is planned like any other.
      if (kind === "plan" && replaced.has(objectOf(call))) return true;
      // Before it deletes a resource first, the engine plans each dependent with whole properties unknown.
      const blurred = Object.values(call.request.config ?? {}).includes("(unknown)");
      if (kind === "plan" && replaced.size > 0 && blurred) return true;
      // An import asks the provider which inputs it needs.
      if (imported.has(type) && (kind === "validate" || kind === "plan" || kind === "upgrade")) return true;
      // The gate reads what has moved, and plans its last configuration as a control.
      if (moved.has(type) && (kind === "read" || kind === "plan")) return true;
      // Pulumi plans after a refresh, to say what drifted.
      return (step.do === "refresh" || step.do === "switch") && (kind === "plan" || kind === "upgrade");
    },
  };
}

/** What need not agree in a step, given the calls that the reference made and the stored objects that it replaced. */
export function allowanceFor(
  subject: Subject,
  step: CaseStep,
  reference: readonly Call[],
  replacing: readonly State[],
): Allowance {
  return subject === "engine" ? asProvider(step) : underPulumi(step, reference, replacing);
}
