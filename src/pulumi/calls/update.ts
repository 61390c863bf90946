import { TfmuxError } from "../../base/index.js";
import { equals, PathSet } from "../../cty/index.js";
import { allowedPaths, isSet, policyOf } from "../../gate/index.js";
import {
  type Applied,
  applyPlan,
  describeProvider,
  failure,
  type Plan,
  planChange,
  sameAt,
  withTimeout,
  withTimeoutsOf,
} from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import { type Memory, memoryOf, SOURCES_MARK } from "../state/index.js";
import { identical, type Properties, reveal } from "../values/index.js";
import { assess, stopMessage } from "./assess.js";
import type { Assessment, ChangeRequest, PlannedChange } from "./assessment.js";
import type { CreateRequest } from "./create.js";
import { refuseUnstorable } from "./fit.js";
import { followsId, ID_CHANGED, shownId } from "./id.js";
import { decodeInputs } from "./inputs.js";
import { fitsInFailure, outputsOfFailure } from "./omitted.js";
import { outputsOf, viewOf } from "./outputs.js";
import { secretsAfter } from "./prior.js";
import { PartialFailure, type Resource, usesTimeout } from "./resource.js";

/** Changes an object in place. If the plan is empty, only its state is saved and the provider applies nothing. */
export async function update(
  resource: Resource,
  request: ChangeRequest & CreateRequest,
): Promise<Properties> {
  const { session, urn } = resource;
  const { saved, preview } = request;
  const assessment = promisedByDiff(resource, request) ?? (await reassess(resource, request));
  const { decision, change, pending } = assessment;
  if (decision.stop) {
    await session.stops.raise(urn, stopMessage(urn, assessment.verdict()), preview);
    return saved.outputs;
  }
  if (!change)
    throw new TfmuxError(
      "state",
      "Its creation failed part-way, so it has to be replaced. Run `pulumi up` again.",
    );

  const { prior, inputs, plan, carried } = change;
  if (plan.action !== "none") refuseUnstorable(resource.mapping.block, plan.planned.state);
  const secretsOf = ({ state }: Plan["prior"]) => secretsAfter(resource, prior, inputs, state);
  if (preview) return viewOf(resource, plan.planned.state, secretsOf(plan.planned), carried).view;

  const writes = plan.action !== "none";
  const { instance, error }: Applied = writes
    ? await applyUpdate(resource, change, request.timeout)
    : { instance: plan.prior };
  const secrets = secretsOf(instance);
  const { view, holds } = viewOf(resource, instance.state, secrets, carried);
  // The engine saves the new inputs even if the update fails. That must neither settle a pending resource, nor forget a
  // change that `ignoreChanges` hid, or one that a data source's new release may have caused.
  const isUnfinished = error !== undefined && pending;
  const movesSources = reveal(saved.inputs.get(SOURCES_MARK)) !== reveal(request.news.get(SOURCES_MARK));
  const allowed = movesSources ? allowedPaths(decision, policyOf(resource.target)) : [];
  const remembered = error ? [...prior.memory.masked, ...allowed] : [];
  if (
    (isUnfinished || remembered.length > 0) &&
    equals(impliedType(resource.mapping.block), plan.prior.state, instance.state)
  )
    throw error;
  const memory: Memory = {
    ...carried.memory,
    ...(writes && !isUnfinished && { earlier: [] }),
    ...(remembered.length > 0 && { masked: [...PathSet.of(remembered, carried.memory.masked)] }),
    isUnfinished,
    idTrails: followsId(resource, saved) && shownId(resource, view) !== saved.id,
  };
  if (memory.idTrails) session.reporter.report("warning", urn, ID_CHANGED);
  if (!error) return outputsOf(resource, instance, secrets, { ...carried, memory });

  const { block } = resource.mapping;
  const isAsConfigured = (name: string): boolean =>
    isSet(block, inputs.config, [name]) && sameAt(block, instance.state, plan.planned.state, [name]) === true;
  const outputs = outputsOfFailure(block, instance.state, (state, names) => {
    const omitted = names.map((name) => ({ name, isAsConfigured: isAsConfigured(name) }));
    return outputsOf(resource, { ...instance, state }, secrets, {
      ...carried,
      memory: { ...memory, omitted },
    });
  });
  // The record of an upgrade cannot be made smaller, and leaving a held output out would end the hold.
  if (!fitsInFailure(outputs) || memoryOf(outputs).holds.length < holds.length) {
    const advice =
      "What the provider reported is too large for Pulumi to save with an error, so the state from before the update is kept. Refresh before the next `up`.";
    throw new TfmuxError("provider", `${error.message}\n${advice}`);
  }
  const advice = "What the provider reported is saved in state; the next `up` continues from there.";
  throw new PartialFailure(`${error.message}\n${advice}`, saved.id, outputs);
}

/**
 * The assessment of the Diff before this Update, if that told the user that nothing would be written. A second plan
 * must not overrule it.
 */
function promisedByDiff({ session, urn }: Resource, { saved, news }: ChangeRequest): Assessment | undefined {
  const found = session.unwritten.get(urn);
  session.unwritten.delete(urn);
  return found && identical(found.outputs, saved.outputs) && identical(found.news, news)
    ? found.assessment
    : undefined;
}

function reassess(resource: Resource, request: ChangeRequest): Promise<Assessment> {
  const inputs = decodeInputs(resource.mapping, request.news);
  if (inputs.errors.length > 0)
    throw failure(resource.operation(inputs), "update", inputs.errors, "invalid-value");
  return assess(resource, request, inputs);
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
