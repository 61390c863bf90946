import { withSetsInOrder } from "../../cty/index.js";
import { secretPaths } from "../../lifecycle/index.js";
import { impliedType } from "../../schema/index.js";
import { isSameRelease, schemaOf } from "../../upgrade/index.js";
import { type DiffKind, detailedDiff } from "../diff/index.js";
import { REFRESH_MARK, sameView } from "../state/index.js";
import type { Properties } from "../values/index.js";
import { hasGeneratedName } from "./autoname.js";
import { type ChangeRequest, planUpdate, secretsAfter } from "./change.js";
import { decodeInputs, type Inputs } from "./inputs.js";
import { loadPrior, type Prior, type Resource, viewOf } from "./resource.js";

export interface Difference {
  /** With `some` and no detail, only the state changes. `unknown` leaves the comparison to the engine. */
  readonly changes: "unknown" | "none" | "some";
  readonly detail?: ReadonlyMap<string, DiffKind>;
  readonly deleteFirst?: boolean;
}

/** What an update would do. `loading` is the upgrade of the request's stored state, if that has begun. */
export async function diff(
  resource: Resource,
  request: ChangeRequest,
  loading?: Promise<Prior>,
): Promise<Difference> {
  const { session, urn, mapping, target } = resource;
  const refreshed = session.refreshed.get(urn);
  session.refreshed.delete(urn);
  if (refreshed === "held") return { changes: "none" };
  const inputs = decodeInputs(mapping, request.news);
  // After a refresh these are the stored inputs, which a new release may no longer accept.
  if (refreshed && inputs.errors.length > 0) return { changes: "unknown" };

  const prior = await (loading ?? loadPrior(resource, request.held));
  const generated = hasGeneratedName(mapping.autoname, request.news);
  const deleteFirst =
    (target.options.replace ?? (generated ? "createFirst" : "deleteFirst")) === "deleteFirst";
  if (prior.stored.tainted && !refreshed) {
    session.reporter.report(
      "warning",
      urn,
      "Its creation failed part-way, so it is replaced, as in Terraform.",
    );
    return { changes: "some", detail: new Map([["id", "update-replace"]]), deleteFirst };
  }

  const { plan, operation, refusal } = await planUpdate(resource, prior, inputs, request);
  if (refusal) throw refusal;
  if (plan.action === "none") {
    const current = plan.prior === prior.instance && isCurrent(resource, prior, inputs, request.held.outputs);
    if (current || refreshed) return { changes: "none" };
    session.reporter.report("info", urn, `${describeStateChange(resource, prior)}; nothing remote changes.`);
    return { changes: "some" };
  }

  const versions = {
    prior: withSetsInOrder(impliedType(mapping.block), plan.prior.state),
    config: plan.config,
    planned: plan.planned.state,
  };
  const secrets = secretPaths(mapping.block, Object.values(versions), operation.secrecy);
  const detail = detailedDiff({ ...versions, mapping, replace: plan.replace, secrets });
  return { changes: "some", detail, deleteFirst };
}

/** Whether what the engine has stored needs no saving. It keeps the old outputs if Diff reports no change. */
function isCurrent(resource: Resource, prior: Prior, inputs: Inputs, outputs: Properties): boolean {
  const { stored, instance } = prior;
  const { target } = resource;
  return (
    prior.exact &&
    stored.release !== undefined &&
    stored.type === target.upstream &&
    stored.version === schemaOf(target).version &&
    outputs.has(REFRESH_MARK) === Boolean(target.options.refreshBeforeUpdate) &&
    sameView(outputs, viewOf(resource, instance.state, secretsAfter(resource, prior, inputs, instance.state)))
  );
}

function describeStateChange({ target }: Resource, { stored }: Prior): string {
  const { address, version } = target.owner.release;
  const moved = stored.type === target.upstream ? "" : ` (${stored.type} becomes ${target.upstream})`;
  if (isSameRelease(target, stored)) return `Only the stored state is updated${moved}`;
  if (!stored.release) return `Only the state is updated, to tfmux's form for ${address} ${version}${moved}`;
  const from = `${stored.release.address} ${stored.release.version}`;
  const to = stored.release.address === address ? version : `${address} ${version}`;
  return `Only the state is upgraded, from ${from} to ${to}${moved}`;
}
