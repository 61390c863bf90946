import { TfmuxError } from "../../base/index.js";
import {
  type Applied,
  applyPlan,
  describeProvider,
  failure,
  type Plan,
  planChange,
  withTimeout,
  withTimeoutsOf,
} from "../../lifecycle/index.js";
import type { Properties } from "../values/index.js";
import { type ChangeRequest, type PlannedChange, planUpdate, secretsAfter } from "./change.js";
import type { CreateRequest } from "./create.js";
import { decodeInputs } from "./inputs.js";
import { loadPrior, outputsOf, PartialFailure, type Resource, usesTimeout, viewOf } from "./resource.js";

/** Changes an object in place. If the plan is empty, only its state is saved and the provider applies nothing. */
export async function update(
  resource: Resource,
  request: ChangeRequest & CreateRequest,
): Promise<Properties> {
  const inputs = decodeInputs(resource.mapping, request.news);
  if (inputs.errors.length > 0)
    throw failure(resource.operation(inputs), "update", inputs.errors, "invalid-value");
  const prior = await loadPrior(resource, request.held);
  const change = await planUpdate(resource, prior, inputs, request);
  const { plan, refusal } = change;
  if (refusal) throw refusal;
  if (request.preview) {
    return viewOf(resource, plan.planned.state, secretsAfter(resource, prior, inputs, plan.planned.state));
  }

  const { instance, error }: Applied =
    plan.action === "none" ? { instance: plan.prior } : await applyUpdate(resource, change, request.timeout);
  const outputs = outputsOf(resource, instance, secretsAfter(resource, prior, inputs, instance.state));
  if (!error) return outputs;
  const advice = "What the provider reported is saved in state; the next `up` continues from there.";
  throw new PartialFailure(`${error.message}\n${advice}`, request.held.id, outputs);
}

async function applyUpdate(resource: Resource, change: PlannedChange, timeout: number): Promise<Applied> {
  const { operation, plan, ignored } = change;
  const inPlace = (candidate: Plan): Plan => {
    if (candidate.action !== "replace") return candidate;
    throw new TfmuxError(
      "check",
      `${describeProvider(resource.target)} first planned an update of this ${resource.target.upstream}, and ` +
        `now plans to replace it because of ${candidate.replace.map(operation.name).join(", ")}. ` +
        "Nothing was changed. Run `pulumi up` again to see the new plan.",
    );
  };
  if (!usesTimeout(resource, "update", timeout)) return applyPlan(operation, inPlace(plan));
  const config = withTimeout(resource.mapping.block, plan.config, "update", timeout);
  const timed = await planChange(operation, plan.prior, config, ignored);
  const { instance, error } = await applyPlan(operation, inPlace(timed));
  return { instance: { ...instance, state: withTimeoutsOf(plan.config, instance.state) }, error };
}
