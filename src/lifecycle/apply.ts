import { TfmuxError } from "../base/index.js";
import { equals, isWhollyKnown, unknownsAsNull } from "../cty/index.js";
import { checkApplied } from "../objchange/index.js";
import { impliedType, withoutWriteOnly } from "../schema/index.js";
import type { Diagnostic, Instance } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { checkContract, failure, type Operation, triage } from "./operation.js";
import type { Plan } from "./plan.js";

/** An object that exists after an apply. If there is an error too, the object must still be saved. */
export interface Applied {
  readonly instance: Instance;
  readonly error?: TfmuxError;
}

/**
 * Carries out a plan, once, and checks the result against it. It throws only if the provider reported no new
 * state, so that whatever was stored before is still the best that is known.
 */
export async function applyPlan(operation: Operation, plan: Plan): Promise<Applied> {
  if (operation.signal?.aborted) throw new TfmuxError("cancelled", "Cancelled before anything was changed.");
  const { block } = schemaOf(operation.target);
  const { action, config, planned, prior } = plan;
  const response = await operation.target.call("apply", { prior: prior.state, config, planned });
  const errors = triage(operation, response);
  const fault = (summary: string): Diagnostic => ({
    severity: "error",
    summary: `${summary}. This is a bug in that provider; check the remote object, then refresh.`,
  });

  if (action === "delete" || response.state === null) {
    if (errors.length === 0 && (action === "delete") !== (response.state === null)) {
      errors.push(fault(action === "delete" ? "it still reports the object" : "it returned no object"));
    }
    if (errors.length === 0) return { instance: response };
    const error = failure(operation, action, errors);
    const isChanged = response.state !== null && !equals(impliedType(block), prior.state, response.state);
    // Pulumi stores no state from a failed delete, so only a refresh can bring it up to date.
    if (isChanged)
      error.message += "\nThe object is partly deleted. Refresh, so that the state says what is left of it.";
    throw error;
  }

  let state = withoutWriteOnly(block, response.state);
  if (!isWhollyKnown(state)) {
    if (errors.length === 0)
      errors.push(fault("it left values unknown after the apply, which are saved as null"));
    state = unknownsAsNull(state);
    if (state === null) throw failure(operation, action, errors);
  } else if (errors.length === 0 && !response.legacy) {
    const versions = { planned: planned.state, actual: response.state };
    errors.push(
      ...checkContract(operation, "a result that contradicts its plan", Object.values(versions), (secrets) =>
        checkApplied(block, versions, secrets),
      ),
    );
  }
  const instance = { state, private: response.private, identity: unknownsAsNull(response.identity) };
  return errors.length === 0 ? { instance } : { instance, error: failure(operation, action, errors) };
}
