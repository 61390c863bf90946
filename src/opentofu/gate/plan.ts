/** PlanResourceChange behind the gate. A plan stops if an upgrade is its cause. */
import { equals, isMap, PathSet } from "../../cty/index.js";
import { type Decision, judge, type Proposal, plannedChanges, policyOf } from "../../gate/index.js";
import { inBothSpellings, type Target } from "../../muxer/index.js";
import { attributesAlong, impliedType } from "../../schema/index.js";
import { hasErrors, type Request, type Response } from "../../shim/index.js";
import { schemaOf } from "../../upgrade/index.js";
import type { Pending } from "../pending/earlier-state.js";
import { frontOf } from "../pending/front.js";
import { isPending } from "../pending/last-release.js";
import { lostArguments, recoveryNotice, withRecovered } from "../pending/lost-arguments.js";
import { judgeIfUnread } from "../pending/missing.js";
import { stopText, withStop } from "../pending/stop-message.js";
import { formOf, type Stamp, takeStamp, withStamp } from "../stamp.js";
import type { Forward, GateContext } from "./context.js";

export async function gatedPlan(
  context: GateContext,
  target: Target,
  request: Request<"plan">,
  forward: Forward<"plan">,
): Promise<Response<"plan">> {
  const { prior, config } = request;
  const { own, stamp: found } = takeStamp(prior.private);
  const response = await forward({ ...request, prior: { ...prior, private: own } });
  if (hasErrors(response)) return response;
  // The engine passes the planned private bytes to the apply, and saves them if a delete fails.
  const carrying = (stamp: Stamp | undefined, plan = response): Response<"plan"> => ({
    ...plan,
    private: withStamp(plan.private, stamp),
  });
  if (prior.state === null && found?.stop) return withStop(response, found.stop);
  if (prior.state === null) return carrying(found);
  const { block } = schemaOf(target);
  const isSame =
    response.requiresReplace.length === 0 && equals(impliedType(block), prior.state, response.state);
  if (isSame && found && !isPending(target, found)) return response;
  const pending = context.stamps.take(target, prior);
  const needsRead = !isSame && isPending(target, pending.stamp);
  const missing = needsRead ? await judgeIfUnread(context.muxer, pending) : undefined;
  if (missing?.stop) return withStop(response, stopText(pending, missing, config, []));
  if (request.proposed === null || !isMap(response.state)) return carrying(pending.stamp);

  const given = inBothSpellings(target, config);
  function proposalIn({ state, requiresReplace }: Response<"plan">, from: Pending = pending): Proposal {
    const changes = plannedChanges(block, from.prior.state, given, state);
    const changed = PathSet.of(changes.map(({ path }) => path));
    // Providers also list paths that do not change. A write-only attribute never shows a change, and counts anyway.
    const forcing = requiresReplace.filter(
      (path) => changed.touches(path) || attributesAlong(block, path).some(({ writeOnly }) => writeOnly),
    );
    return { changes, forcing };
  }
  const judgeOf = (proposal: Proposal, from: Pending = pending): Promise<Decision> =>
    judge(
      frontOf(context, from, config, async () => proposal),
      policyOf(target),
    );
  const { changes, forcing } = proposalIn(response);
  const decision = await judgeOf({ changes, forcing });
  if (!decision.stop) return carrying(pending.stamp);

  // A change may be planned only because the engine has dropped a value. If so, plan again with that put back.
  const paths = changes.map(({ path }) => path);
  const recovered = isPending(target, pending.stamp) ? lostArguments(pending, given, paths) : [];
  if (recovered.length > 0) {
    const repaired = withRecovered(pending, given, recovered);
    const again = await forward({ ...request, prior: repaired.prior });
    const proposal = hasErrors(again) ? undefined : proposalIn(again, repaired);
    if (proposal?.forcing.length === 0 && !(await judgeOf(proposal, repaired)).stop) {
      const diagnostics = [...again.diagnostics, recoveryNotice(target, recovered)];
      return carrying({ ...pending.stamp, recovered }, { ...again, requiresReplace: [], diagnostics });
    }
  }

  const text = stopText(pending, decision, config, [response.state]);
  // The legacy SDK also plans what `ignore_changes` covers, and the engine takes that out afterwards. So a replacement
  // may never happen, and must not stop here. If it does happen, the engine plans the create next, and passes these
  // private bytes to that plan, which raises the stop. What is left of the plan has to pass as an update.
  if (!response.legacy || decision.outcome !== "replace" || formOf(response.private) === "other")
    return withStop(response, text);
  const forced = PathSet.of(forcing);
  const rest = changes.filter(({ path, computed }) => !forced.touches(path) && computed !== "unknown");
  return (await judgeOf({ changes: rest, forcing: [] })).stop
    ? withStop(response, text)
    : carrying({ ...pending.stamp, stop: text });
}
