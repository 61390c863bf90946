import type { Target } from "../muxer/index.js";
import { checkApplied, checkPlan, type Violation } from "../objchange/index.js";
import { type Diagnosed, hasErrors, type Instance, type Request } from "../shim/index.js";
import { describeRelease, schemaOf } from "../upgrade/index.js";

type Outcome = Diagnosed & Instance & { readonly legacy: boolean };

/**
 * Adds a warning that names the provider behind an invalid plan or result. The engine finds the same fault and stops,
 * but it can only blame tfmux. The warning shows no value and no map key, since only the engine knows which ones the
 * configuration marked sensitive.
 */
function blame<R extends Outcome>(target: Target, response: R, what: string, check: () => Violation[]): R {
  const violations = response.legacy || response.state === null || hasErrors(response) ? [] : check();
  if (violations.length === 0) return response;
  const { key, release } = target.owner;
  const names = new Set(
    violations.map(({ path }) => (typeof path[0] === "string" ? path[0] : "the whole object")),
  );
  const warning = {
    severity: "warning",
    summary: `The ${what} came from the provider "${key}" (${describeRelease(release)})`,
    detail: `Its ${target.upstream} is at fault in: ${[...names].join(", ")}. Report it to that provider's maintainers, or route ${target.name} to another release in the tfmux manifest.`,
  } as const;
  return { ...response, diagnostics: [...response.diagnostics, warning] };
}

export function blamePlan<R extends Outcome>(
  target: Target,
  { prior, config }: Request<"plan">,
  response: R,
): R {
  return blame(target, response, "invalid plan", () =>
    checkPlan(schemaOf(target).block, { prior: prior.state, config, planned: response.state }),
  );
}

export function blameApply<R extends Outcome>(target: Target, { planned }: Request<"apply">, response: R): R {
  return blame(target, response, "inconsistent result", () =>
    checkApplied(schemaOf(target).block, { planned: planned.state, actual: response.state }),
  );
}
