/**
 * Judges a pending object that the serving release does not find. Each function returns nothing if the run may go on.
 */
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
import { hasRead } from "./last-release.js";

/** The object counts as gone only if the earlier release does not find it either. */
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

/**
 * Reads the object if the engine has not, as under `-refresh=false`. Providers report success when asked to delete an
 * object that they cannot find, so the object would live on and be forgotten.
 */
export async function judgeIfUnread(muxer: Muxer, pending: Pending): Promise<Decision | undefined> {
  const { target, stamp, prior } = pending;
  if (hasRead(target, stamp)) return undefined;
  return (await readInstance(quietOperation(target), prior)).state === null
    ? judgeMissing(muxer, pending)
    : undefined;
}
