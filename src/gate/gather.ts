/**
 * Gathers the evidence that `decide` needs. The code for each engine, called its front, answers the questions here and
 * then acts on the decision.
 */
import { TfmuxError } from "../base/index.js";
import { type Path, PathSet } from "../cty/index.js";
import { redact } from "../secrets/index.js";
import type { Change } from "./changes.js";
import { type Decision, decide, updateFindings } from "./decide.js";
import type { ChangedSource, EarlierProposal, Evidence, NotKnown, Proposal, Unplanned } from "./evidence.js";
import { allowsAll, type Policy } from "./policy.js";

/**
 * What a front can find out about one stored resource, without writing anything. `plan` is asked first, and the rest
 * only if the answer matters, so an empty plan of a settled resource never starts the earlier release. A `TfmuxError`
 * from any of them counts as "not known".
 */
export interface Front {
  /** Whether the resource was last applied by another release, or by one that is not known. */
  readonly pending: boolean;
  /** What the serving release plans for today's configuration. */
  plan(): Promise<Proposal | Unplanned>;
  /** What the earlier release plans for that same configuration, from the state as it would have it. */
  earlierPlan(serving: Proposal): Promise<EarlierProposal | NotKnown>;
  /** The outputs that the two releases give differently, and that this engine cannot keep from dependents. */
  changedOutputs(): Promise<readonly Change[] | NotKnown>;
  /** The data sources of this run that the two releases answer differently, and that the manifest does not allow to. */
  changedSources(): Promise<readonly ChangedSource[] | NotKnown>;
  /** The paths where `ignoreChanges` hid a change by an upgrade, and that the program has not edited since. */
  masked(): readonly Path[];
  /** Whether the state has to be saved anew. Asked only of an empty plan. */
  isStale(): boolean;
}

/** A front with an empty plan. Spread it to ask about something else, such as whether a read may be saved. */
export const NO_PLAN: Front = {
  pending: true,
  plan: async () => ({ changes: [], forcing: [] }),
  earlierPlan: async () => ({ notKnown: "Nothing is planned." }),
  changedOutputs: async () => [],
  changedSources: async () => [],
  masked: () => [],
  isStale: () => false,
};

/** Returns the answer, or the reason why a provider could not give it. */
export async function orNotKnown<T>(ask: () => Promise<T>): Promise<T | NotKnown> {
  try {
    return await ask();
  } catch (error) {
    if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    return { notKnown: redact(error.message) };
  }
}

async function planOf(front: Front): Promise<Proposal | Unplanned> {
  try {
    return await front.plan();
  } catch (error) {
    // If the resource is settled, or the configuration is at fault, the error has nothing to do with an upgrade.
    const isProviders = error instanceof TfmuxError && ["upgrade", "provider", "check"].includes(error.code);
    if (!front.pending || !isProviders) throw error;
    return { obstacle: error.code === "upgrade" ? "blocked" : "failed", reason: redact(error.message) };
  }
}

async function gather(front: Front, policy: Policy): Promise<Evidence> {
  const serving = await planOf(front);
  if ("obstacle" in serving) return serving;
  const isEmpty = serving.changes.length + serving.forcing.length === 0;
  const isGated = front.pending && !allowsAll(policy);
  return {
    serving,
    earlier: isGated && !isEmpty ? await orNotKnown(() => front.earlierPlan(serving)) : "unneeded",
    outputs: isGated && !policy.upgradeOutputs ? await orNotKnown(() => front.changedOutputs()) : [],
    // A data source can move to another release while the resource stays on its own.
    sources: isEmpty || allowsAll(policy) ? [] : await orNotKnown(() => front.changedSources()),
    masked: isEmpty ? PathSet.none : PathSet.of(front.masked()),
    stale: isEmpty && front.isStale(),
  };
}

/** Gathers the evidence on one resource, and decides. The decision is final: a front acts on it as it is. */
export async function judge(front: Front, policy: Policy): Promise<Decision> {
  return decide(await gather(front, policy), policy);
}

/** Every path that the upgrade alone would change, whether or not the resource is replaced, and whatever is allowed. */
export async function changesOfUpgrade(front: Front): Promise<Path[]> {
  const evidence = await gather(front, { upgradeReplace: false, upgradeUpdate: false, upgradeOutputs: true });
  if ("obstacle" in evidence) throw new TfmuxError("provider", evidence.reason);
  return updateFindings(evidence).flatMap(({ path, cause, computed }) =>
    cause === "upgrade" && computed !== "unknown" ? [path] : [],
  );
}
