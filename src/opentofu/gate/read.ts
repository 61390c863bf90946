/** ReadResource behind the gate. A read of a pending resource stops if saving its result would do harm. */
import { attributeOf, equals, type Value } from "../../cty/index.js";
import { type Decision, isEmpty, judge, NO_PLAN, policyOf } from "../../gate/index.js";
import { inBothSpellings, type Muxer, spellingsOf, type Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { hasErrors, type Request, type Response } from "../../shim/index.js";
import { schemaOf } from "../../upgrade/index.js";
import { compareReads } from "../pending/compare-reads.js";
import { earlierState, overlaid, type Pending } from "../pending/earlier-state.js";
import { hasRead, isOwn, isPending } from "../pending/last-release.js";
import { judgeMissing } from "../pending/missing.js";
import { stopText, withStop } from "../pending/stop-message.js";
import type { Forward, GateContext } from "./context.js";

/**
 * The state to read from. The stamp has the values that a pending upgrade took out of the state. They go back in
 * after a revert to the earlier release, or once the manifest's `renamed` says which attribute they belong to.
 */
async function restoredState(muxer: Muxer, pending: Pending): Promise<Value> {
  const { target, stamp, prior } = pending;
  if (!stamp.upgrade) return prior.state;
  if (isOwn(target, stamp)) return (await earlierState(muxer, pending)).instance.state;
  const { kept } = stamp.upgrade;
  const moved = (spellingsOf(target)?.all ?? []).flatMap(({ within: [outer], own, other }) => {
    const json = outer === undefined && isEmpty(attributeOf(prior.state, own)) ? kept.get(other) : undefined;
    return json === undefined ? [] : [[own, json] as const];
  });
  return moved.length > 0
    ? inBothSpellings(target, overlaid(schemaOf(target).block, prior.state, new Map(moved)))
    : prior.state;
}

export async function gatedRead(
  { muxer, stamps }: GateContext,
  target: Target,
  request: Request<"read">,
  forward: Forward<"read">,
): Promise<Response<"read">> {
  const pending = stamps.take(target, request);
  const { stamp, prior, found } = pending;
  const isStampable = found !== undefined && !found.isFirstFormat;
  if (!isPending(target, stamp)) {
    const read = await forward({ ...request, ...prior });
    const isAsStamped = isStampable && stamp === found && stamp.digest !== undefined;
    // An answer with the very bytes that the provider was sent has the same object as its state.
    return isAsStamped && read.state === prior.state && Buffer.compare(read.private, prior.private) === 0
      ? { ...read, private: request.private }
      : stamps.put(target, read, stamp, isStampable);
  }

  const response = await forward({ ...request, ...prior, state: await restoredState(muxer, pending) });
  const { state, diagnostics } = response;
  const refused = (decision: Decision): Response<"read"> =>
    withStop({ ...request, diagnostics }, stopText(pending, decision, null, [state]));
  if (hasErrors(response)) return { ...request, diagnostics };
  if (state === null) {
    const decision = hasRead(target, stamp) ? undefined : await judgeMissing(muxer, pending);
    return decision?.stop ? refused(decision) : response;
  }
  const { block } = schemaOf(target);
  // If the two releases have agreed on this very state before, the earlier one need not be started again.
  const haveAgreed = hasRead(target, stamp) && stamp.upgrade?.isRead && stamp.upgrade.changed.length === 0;
  if (haveAgreed && equals(impliedType(block), prior.state, state))
    return stamps.put(target, response, stamp, isStampable);

  const { upgrade, readOnly, doubt, loss } = await compareReads(muxer, pending, state);
  // A changed argument is judged with the plan, which may put it right. A read-only attribute has to be judged here,
  // since `apply -refresh-only` would pass it to the root's outputs with no plan.
  const changedOutputs = async () => loss ?? (readOnly.length > 0 ? (doubt ?? readOnly) : []);
  const decision = await judge({ ...NO_PLAN, changedOutputs }, policyOf(target));
  if (decision.stop) return refused(decision);
  const isIntact = upgrade.isExact && upgrade.changed.length + upgrade.stripped.length === 0;
  const isReverted = isOwn(target, stamp) && isIntact;
  return stamps.put(target, response, { ...stamp, upgrade: isReverted ? undefined : upgrade }, isStampable);
}
