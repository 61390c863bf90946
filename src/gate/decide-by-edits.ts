/**
 * The gate: whether a change to a resource may go ahead. Every front gathers what it can learn, as `Evidence`, and
 * acts on the `Decision`. Nothing here calls a provider.
 */
import { type Path, PathSet } from "../cty/index.js";
import type { Change } from "./changes.js";
import { allowsAll, type Policy } from "./policy.js";

export type Outcome = "same" | "stateOnly" | "update" | "replace" | "blocked" | "undetermined";

/** `upgrade` also stands for a cause that cannot be told from the upgrade. */
export type Cause = "program" | "upgrade" | "drift";

/** What is known of a resource whose plan could be made. */
export interface Planned {
  /** Whether the serving release has yet to plan it empty or apply it. */
  readonly pending: boolean;
  /** What the plan changes. None: the plan is empty. */
  readonly changes: readonly Change[];
  /** The paths that force a replacement. */
  readonly forcing?: readonly Path[];
  /** Where the program certainly differs from the one that was last applied. */
  readonly edited?: PathSet;
  /** What the serving release would change if the program had not been edited. Absent if that is not known. */
  readonly control?: PathSet;
  /** Where the object has certainly changed by itself since the serving release first read it. */
  readonly drifted?: PathSet;
  /** Unset attributes that earlier releases gave no value, so that only the upgrade can make them force a replacement. */
  readonly unproven?: PathSet;
  /** Unset attributes that the upgrade would have changed, but for `ignoreChanges`. */
  readonly masked?: PathSet;
  /** Whether the stored state has to be saved anew, even if nothing is written. */
  readonly stale?: boolean;
  /** Outputs that the upgrade changed in such a way that dependents cannot be shown the old value. */
  readonly unholdable?: readonly Change[];
}

/** Why there is no plan. */
export interface Unplanned {
  /** `blocked`: the state cannot be upgraded. `gone`: the read found nothing. `failed`: a call failed. */
  readonly obstacle: "blocked" | "gone" | "failed";
  /** Safe to show. For `blocked`, it includes the ways out. */
  readonly reason?: string;
}

export type Evidence = Planned | Unplanned;

/** One attribute that would change, and why. */
export interface Finding extends Change {
  readonly cause: Cause;
  readonly effect: "update" | "replace" | "output";
}

export interface Decision extends Partial<Unplanned> {
  readonly outcome: Outcome;
  /** Of an update or a replacement as a whole. */
  readonly cause?: Cause;
  /** Side effects, such as a computed attribute that becomes unknown, are listed only if nothing else is. */
  readonly findings: readonly Finding[];
  /** Whether the run must not go on with this resource. */
  readonly stop: boolean;
  /** The manifest key that lets it through when set to `allow`, if the upgrade is the cause. */
  readonly key?: keyof Policy;
}

/** A resource's outcome and its cause. Doubt is never consent: what cannot be laid to the program or to drift stops. */
export function decide(evidence: Evidence, policy: Policy): Decision {
  if ("obstacle" in evidence) {
    if (evidence.obstacle === "gone" && allowsAll(policy))
      return { outcome: "replace", cause: "upgrade", key: "upgradeReplace", findings: [], stop: false };
    const outcome = evidence.obstacle === "blocked" ? "blocked" : "undetermined";
    return { ...evidence, outcome, findings: [], stop: true };
  }
  const { changes, forcing = [], unholdable = [] } = evidence;
  const decision = (outcome: Outcome, cause: Cause, key: keyof Policy, findings: Finding[]): Decision =>
    cause === "upgrade"
      ? { outcome, cause, findings, key, stop: !policy[key] }
      : { outcome, cause, findings, stop: false };

  if (forcing.length > 0) {
    const findings = significant(forcedChanges(changes, forcing), evidence, "replace");
    // One good reason is enough: the new object is then made as any new object would be.
    return decision("replace", causeAmong(findings, "program", "drift"), "upgradeReplace", findings);
  }
  if (unholdable.length > 0 && !policy.upgradeOutputs) {
    const findings = unholdable.map((change): Finding => ({ ...change, cause: "upgrade", effect: "output" }));
    return decision("blocked", "upgrade", "upgradeOutputs", findings);
  }
  if (changes.length === 0)
    return { outcome: evidence.stale ? "stateOnly" : "same", findings: [], stop: false };
  // An update writes all that it plans, so every part of it needs a reason.
  const findings = significant(changes, evidence, "update");
  return decision("update", causeAmong(findings, "upgrade", "program", "drift"), "upgradeUpdate", findings);
}

function causeAmong(findings: readonly Finding[], ...precedence: Cause[]): Cause {
  return precedence.find((wanted) => findings.some(({ cause }) => cause === wanted)) ?? "upgrade";
}

/** The changes at the forcing paths. A write-only attribute forces a replacement with no trace in either state. */
function forcedChanges(changes: readonly Change[], forcing: readonly Path[]): Change[] {
  const [forced, changed] = [PathSet.of(forcing), PathSet.of(changes.map(({ path }) => path))];
  return [
    ...changes.filter(({ path }) => forced.touches(path)),
    ...forcing.filter((path) => !changed.touches(path)).map((path) => ({ path, before: null, after: null })),
  ];
}

/** The changes with their causes, without those that merely follow from others. */
function significant(changes: readonly Change[], evidence: Planned, effect: Finding["effect"]): Finding[] {
  const findings = changes.map((change) => ({ ...change, effect, cause: causeOf(change, evidence, effect) }));
  const own = findings.filter(
    ({ computed, path }) => computed !== "unknown" || (effect === "replace" && path.join() !== "id"),
  );
  return own.length > 0 ? own : findings;
}

function causeOf({ path, compound }: Change, evidence: Planned, effect: Finding["effect"]): Cause {
  const { pending, edited, control, drifted, unproven, masked } = evidence;
  // Within a collection of objects, an edit of one member could carry the upgrade's change to another along.
  if (edited?.touches(path)) return compound && control?.touches(path) ? "upgrade" : "program";
  if (masked?.touches(path) || (effect === "replace" && unproven?.covers(path))) return "upgrade";
  if (!pending) return "program";
  if (drifted?.touches(path)) return "drift";
  return control && !control.touches(path) ? "program" : "upgrade";
}
