/** ApplyResourceChange behind the gate. It never stops: it records in the stamp whether the resource is now settled. */
import { equals, unknownsAsNull, type Value } from "../../cty/index.js";
import {
  type Front,
  isNotKnown,
  judge,
  NO_PLAN,
  orNotKnown,
  type Proposal,
  policyOf,
  proposalOf,
  quietOperation,
} from "../../gate/index.js";
import { planChange } from "../../lifecycle/index.js";
import type { Muxer, Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { type Diagnostic, hasErrors, type Request, type Response } from "../../shim/index.js";
import { describeRelease, sameData, schemaOf } from "../../upgrade/index.js";
import { attributesOf } from "../pending/compare-reads.js";
import type { Pending } from "../pending/earlier-state.js";
import { frontOf } from "../pending/front.js";
import { authorOf, isPending } from "../pending/last-release.js";
import { argumentDigests, withAttributesOf } from "../pending/lost-arguments.js";
import { type Stamp, takeStamp } from "../stamp.js";
import type { Forward, GateContext } from "./context.js";

/**
 * Whether a pending resource is settled by the update that was just applied. It is not if `ignore_changes` hid a change
 * that the upgrade causes. The apply's `config` is as it was written, so planning it again shows any such change.
 */
async function isSettledBy(context: GateContext, pending: Pending, config: Value): Promise<boolean> {
  const { target, prior } = pending;
  const plan = async (): Promise<Proposal> =>
    proposalOf(target, await planChange(quietOperation(target), prior, config));
  const front: Front = {
    ...frontOf(context, pending, config, plan),
    changedOutputs: NO_PLAN.changedOutputs,
    changedSources: NO_PLAN.changedSources,
  };
  const decision = await orNotKnown(() => judge(front, policyOf(target)));
  return !isNotKnown(decision) && !decision.stop;
}

/** The stamp to save with the result of an apply. `stamp` is the one that the plan passed on. */
async function stampAfter(
  context: GateContext,
  target: Target,
  stamp: Stamp | undefined,
  request: Request<"apply">,
  response: Response<"apply">,
): Promise<Stamp | undefined> {
  const applied = argumentDigests(target, request.config, response.state);
  const settled: Stamp = {
    by: authorOf(target),
    arguments: applied,
    sources: context.sources.routing(target),
  };
  if (request.prior === null) return settled;
  if (!stamp || !isPending(target, stamp)) return hasErrors(response) ? stamp : settled;

  // An attribute that this apply wrote now has that value under any release, so its earlier value is dropped.
  const [before, after] = [request.prior, response.state].map((one) =>
    attributesOf(target, unknownsAsNull(one)),
  );
  const kept = [...(stamp.upgrade?.kept ?? [])].filter(([name]) =>
    sameData(before?.get(name), after?.get(name)),
  );
  const next: Stamp = { ...stamp, upgrade: stamp.upgrade && { ...stamp.upgrade, kept: new Map(kept) } };
  if (hasErrors(response)) return next;
  const pending = { target, stamp: next, prior: response, original: undefined };
  const isSettled = await isSettledBy(context, pending, request.config);
  return isSettled ? settled : { ...next, arguments: new Map([...(stamp.arguments ?? []), ...applied]) };
}

/** For a resource that cannot carry a stamp, only the manifest can say which release applied it. This warns if it does not. */
function adoptionWarnings(muxer: Muxer, target: Target): Diagnostic[] {
  const { release, key } = target.owner;
  if (muxer.presumedWriter(target)?.release.fingerprint === release.fingerprint) return [];
  const detail =
    `The provider keeps this type's private data in a format that tfmux cannot add to, so the gate goes by the manifest. ` +
    `Once every ${target.name} has been applied or has an empty plan on ${describeRelease(release)}, set ` +
    `\`adoptedFrom: ${release.version}\` on the provider "${key}". Until then, the next change to it may be stopped.`;
  return [
    { severity: "warning", summary: `The state of a ${target.name} cannot record its release`, detail },
  ];
}

export async function gatedApply(
  context: GateContext,
  target: Target,
  given: Request<"apply">,
  forward: Forward<"apply">,
): Promise<Response<"apply">> {
  const { own, stamp } = takeStamp(given.planned.private);
  const planned = { ...given.planned, private: own };
  const recovered = stamp?.recovered;
  const prior = recovered ? withAttributesOf(planned.state, given.prior, recovered) : given.prior;
  const request = { ...given, prior, planned };
  const isStateOnly = recovered && equals(impliedType(schemaOf(target).block), prior, planned.state);
  // `legacy` excuses the result from the engine's checks, as it may have excused the plan.
  const response = isStateOnly ? { ...planned, legacy: true, diagnostics: [] } : await forward(request);
  if (response.state === null) return response;

  const next = await stampAfter(context, target, stamp, request, response);
  if (!next) return response;
  // The legacy SDK always reads its private bytes as JSON.
  const stamped = await context.stamps.put(target, response, next, response.legacy);
  if (stamped.private !== response.private || hasErrors(response)) return stamped;
  return { ...stamped, diagnostics: [...stamped.diagnostics, ...adoptionWarnings(context.muxer, target)] };
}
