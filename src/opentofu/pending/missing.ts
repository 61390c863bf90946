/** A pending object that the serving release does not find. Each function gives no decision if there is nothing to stop. */
import {
  type Decision,
  isNotKnown,
  judge,
  NO_PLAN,
  orNotKnown,
  policyOf,
  quietOperation,
} from "../../gate/index.js";
import { readInstance } from "../../lifecycle/index.js";
import type { Muxer } from "../../muxer/index.js";
import { readOnEarlier } from "./compare-reads.js";
import { earlierState, type Pending, SAVED_UNREAD } from "./earlier-state.js";
import { hasRead } from "./standing.js";

/** An object that the serving release misses is gone only if the earlier one misses it too. */
export async function judgeMissing(muxer: Muxer, pending: Pending): Promise<Decision | undefined> {
  const answer = await orNotKnown(async () => {
    const earlier = await earlierState(muxer, pending);
    const state = await readOnEarlier(earlier);
    return state === null && !earlier.isExact ? { notKnown: SAVED_UNREAD } : { state };
  });
  if (!isNotKnown(answer) && answer.state === null) return undefined;
  const reason = isNotKnown(answer)
    ? `It may be gone, or the release may look for it differently. ${answer.notKnown}`
    : "The earlier release does find it.";
  return judge({ ...NO_PLAN, plan: async () => ({ obstacle: "gone", reason }) }, policyOf(pending.target));
}

/** Under `-refresh=false`. Providers report success for deleting what they cannot find, and it would be forgotten. */
export async function judgeUnread(muxer: Muxer, pending: Pending): Promise<Decision | undefined> {
  const { target, stamp, prior } = pending;
  if (hasRead(target, stamp)) return undefined;
  return (await readInstance(quietOperation(target), prior)).state === null
    ? judgeMissing(muxer, pending)
    : undefined;
}
