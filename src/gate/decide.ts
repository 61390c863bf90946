/**
 * Decides whether a change to a resource may go ahead. A change that the earlier release plans too comes from the
 * program, or repairs drift. Any other change is caused by the upgrade. Nothing here calls a provider.
 */
import { type Path, PathSet } from "../cty/index.js";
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

/** `program` includes the repair of drift. `upgrade` includes any change whose cause cannot be found out. */
export type Cause = "program" | "upgrade";

/** One attribute that would change, and why. */
export interface Finding extends Change {
  readonly cause: Cause;
  readonly effect: "update" | "replace" | "output";
}

export interface Decision extends Partial<Unplanned> {
  readonly outcome: Outcome;
  /** The cause of an update or a replacement as a whole. */
  readonly cause?: Cause;
  readonly findings: readonly Finding[];
  /** Whether the run must not go on with this resource. */
  readonly stop: boolean;
  /** The manifest key that lets it through, if the upgrade is the cause. */
  readonly key?: keyof Policy;
  /** Why the earlier release gave no answer, if that is the reason for blaming the upgrade. */
  readonly doubt?: string | undefined;
  /** The data sources whose results have changed, if that is the reason for blaming the upgrade. */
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

/**
 * The paths that a write may change only because the manifest allows it. The engine saves the new inputs even if that
 * write fails, so a front stores these paths as masked. They then stop again if the permission is withdrawn.
 */
export function allowedPaths({ findings }: Decision, policy: Policy): Path[] {
  return findings.filter(({ cause }) => cause === "upgrade" || allowsAll(policy)).map(({ path }) => path);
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
  // One change that the program asks for justifies a replacement. An update writes everything that it plans, so there
  // every change has to be asked for.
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
  return withoutSideEffects(all, ({ computed, path }) => computed === "unknown" && path.join() === "id");
}

/**
 * The changes of an update that need a cause. A value that is merely unknown until the apply needs none, unless the
 * earlier release has that attribute and plans an update too.
 */
function ownChanges({ serving, earlier }: Planned): readonly Change[] {
  const earlierUpdates = earlier !== "unneeded" && !isNotKnown(earlier) && earlier.changes.length > 0;
  return withoutSideEffects(
    serving.changes,
    ({ computed, path }) => computed === "unknown" && (!earlierUpdates || earlier.newAttributes.covers(path)),
  );
}

/** Leaves out the side effects, unless there are no other changes. */
function withoutSideEffects(changes: readonly Change[], isSideEffect: (change: Change) => boolean): Change[] {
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

/**
 * Whether a change sets an argument that only the serving release has. If that release also dropped an argument, the
 * new one may be the same under another name, and does not count. `timeouts` is never such a rename.
 */
function setsNewArgument({ path, before }: Change, earlier: EarlierProposal): boolean {
  const mayBeRename = isEmpty(before) && earlier.droppedArgument && path[0] !== "timeouts";
  return earlier.newArguments.covers(path) && !mayBeRename;
}
