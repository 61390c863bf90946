/**
 * Whether a change to a resource may go ahead. What the earlier release plans too is the program's, or the repair of
 * drift. Whatever the serving release plans beyond that is the upgrade's. Nothing here calls a provider.
 */
import { PathSet } from "../cty/index.js";
import { type Change, isEmpty } from "./changes.js";
import {
  type ChangedSource,
  type EarlierProposal,
  type Evidence,
  isNotKnown,
  type Planned,
  type Proposal,
  type Unplanned,
} from "./evidence.js";
import { allowsAll, type Policy } from "./policy.js";
import { isAmong } from "./same-change.js";

export type Outcome = "same" | "stateOnly" | "update" | "replace" | "blocked" | "undetermined";

/** `program` includes the repair of drift. `upgrade` includes whatever cannot be told from the upgrade. */
export type Cause = "program" | "upgrade";

/** One attribute that would change, and why. */
export interface Finding extends Change {
  readonly cause: Cause;
  readonly effect: "update" | "replace" | "output";
}

export interface Decision extends Partial<Unplanned> {
  readonly outcome: Outcome;
  /** Of an update or a replacement as a whole. */
  readonly cause?: Cause;
  readonly findings: readonly Finding[];
  /** Whether the run must not go on with this resource. */
  readonly stop: boolean;
  /** The manifest key that lets it through, if the upgrade is the cause. */
  readonly key?: keyof Policy;
  /** Set if the upgrade counts as the cause because the earlier release gave no answer: why it gave none. */
  readonly doubt?: string | undefined;
  /** Set if it counts as the cause because it changes the results of these data sources. */
  readonly sources?: readonly ChangedSource[] | undefined;
}

/** A resource's outcome and its cause. What cannot be shown to come from the program or from drift stops. */
export function decide(evidence: Evidence, policy: Policy): Decision {
  if ("obstacle" in evidence) {
    if (evidence.obstacle === "gone" && allowsAll(policy))
      return { outcome: "replace", cause: "upgrade", key: "upgradeReplace", findings: [], stop: false };
    const outcome = evidence.obstacle === "blocked" ? "blocked" : "undetermined";
    return { ...evidence, outcome, findings: [], stop: true };
  }
  const write = decideWrite(evidence, policy);
  // A new object has new outputs under any release.
  if (write.stop || write.outcome === "replace" || policy.upgradeOutputs) return write;

  const { outputs, serving } = evidence;
  const stop = { outcome: "blocked", cause: "upgrade", key: "upgradeOutputs", stop: true } as const;
  if (isNotKnown(outputs)) return { ...stop, findings: [], doubt: outputs.notKnown };
  const written = PathSet.of(serving.changes.map(({ path }) => path));
  const findings = outputs
    .filter(({ path }) => !written.covers(path))
    .map((change): Finding => ({ ...change, cause: "upgrade", effect: "output" }));
  return findings.length > 0 ? { ...stop, findings } : write;
}

function decideWrite(evidence: Planned, policy: Policy): Decision {
  const { serving, earlier, sources, stale } = evidence;
  const replaces = serving.forcing.length > 0;
  if (!replaces && serving.changes.length === 0)
    return { outcome: stale ? "stateOnly" : "same", findings: [], stop: false };

  const outcome = replaces ? "replace" : "update";
  const findings = replaces
    ? findingsOf(forcedChanges(serving), evidence, "replace")
    : updateFindings(evidence);
  const isProgram = ({ cause }: Finding): boolean => cause === "program";
  // One good reason is enough for a new object. An update writes all that it plans, so each part needs a reason.
  const isExplained = replaces ? findings.some(isProgram) : findings.every(isProgram);
  if (isExplained) return { outcome, cause: "program", findings, stop: false };

  const key = replaces ? "upgradeReplace" : "upgradeUpdate";
  return {
    outcome,
    cause: "upgrade",
    findings,
    key,
    stop: !policy[key],
    doubt: [earlier, sources].flatMap((one) =>
      one !== "unneeded" && isNotKnown(one) ? one.notKnown : [],
    )[0],
    sources: isNotKnown(sources) || sources.length === 0 ? undefined : sources,
  };
}

function findingsOf(changes: readonly Change[], evidence: Planned, effect: "update" | "replace"): Finding[] {
  const causeOf = (change: Change): Cause =>
    isAsked(change, evidence, effect === "replace") ? "program" : "upgrade";
  return changes.map((change) => ({ ...change, effect, cause: causeOf(change) }));
}

/** Each change with its cause, as if it were made in place. */
export const updateFindings = (evidence: Planned): Finding[] =>
  findingsOf(ownChanges(evidence), evidence, "update");

/** The changes at the forcing paths. A write-only attribute forces a replacement with no trace in either state. */
function forcedChanges({ changes, forcing }: Proposal): Change[] {
  const [forced, changed] = [PathSet.of(forcing), PathSet.of(changes.map(({ path }) => path))];
  const all: Change[] = [
    ...changes.filter(({ path }) => forced.touches(path)),
    ...forcing.filter((path) => !changed.touches(path)).map((path) => ({ path, before: null, after: null })),
  ];
  // The legacy SDK lists the ID with any replacement, whatever causes it.
  return without(all, ({ computed, path }) => computed === "unknown" && path.join() === "id");
}

/** The changes of an update, less the values that are left to the apply and on which the earlier release has no say. */
function ownChanges({ serving, earlier }: Planned): readonly Change[] {
  const hasSay = earlier !== "unneeded" && !isNotKnown(earlier) && earlier.changes.length > 0;
  return without(
    serving.changes,
    ({ computed, path }) => computed === "unknown" && (!hasSay || earlier.newAttributes.covers(path)),
  );
}

/** The changes that are not side effects; or all, if there is nothing else. */
function without(changes: readonly Change[], isSideEffect: (change: Change) => boolean): Change[] {
  const own = changes.filter((change) => !isSideEffect(change));
  return own.length > 0 ? own : [...changes];
}

function isAsked(change: Change, { earlier, sources, masked }: Planned, replaces: boolean): boolean {
  if (masked.touches(change.path)) return false;
  // A provider is not told where a data source's result goes, so any change may come from that result.
  if (isNotKnown(sources) || sources.length > 0) return false;
  if (earlier === "unneeded") return true;
  if (isNotKnown(earlier)) return false;
  if (!replaces) return isAmong(change, earlier.changes) || setsNewArgument(change, earlier);
  return isAmong(change, forcedChanges(earlier));
}

/** A value that appears while another argument goes may only be following a rename. `timeouts` is never a new name. */
function setsNewArgument({ path, before }: Change, earlier: EarlierProposal): boolean {
  const mayBeRename = isEmpty(before) && earlier.droppedArgument && path[0] !== "timeouts";
  return earlier.newArguments.covers(path) && !mayBeRename;
}
