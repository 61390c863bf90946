import type { Outcome, ShownFinding, Verdict } from "../gate/index.js";
import type { Release, RuleKind } from "../muxer/index.js";

/**
 * Worst first. Beside the gate's own: `removed`, the release lacks the type; `invalid`, it refuses the configuration;
 * `output`, it changes nothing but an output that something depends on.
 */
export const OUTCOMES = [
  "replace",
  "update",
  "removed",
  "invalid",
  "blocked",
  "output",
  "undetermined",
  "stateOnly",
  "same",
] as const satisfies readonly (Outcome | "removed" | "invalid" | "output")[];

/** What an upgrade alone would do to one resource, data source or piece of configuration. It holds no secret. */
export interface Effect {
  /** `provider` if no type can be blamed, so that nothing may move. */
  readonly kind: RuleKind | "provider";
  /** As the manifest serves it. */
  readonly type: string;
  /** Its URN or address. */
  readonly resource: string;
  readonly outcome: (typeof OUTCOMES)[number];
  /** Whether its type is held back for this. If not, it is harmless, or the manifest allows it. */
  readonly holds: boolean;
  readonly changes?: readonly Pick<ShownFinding, "attribute" | "before" | "after">[] | undefined;
  /** What would change with it. */
  readonly dependents?: readonly string[] | undefined;
  readonly reason?: string | undefined;
  readonly location?: { readonly file: string; readonly line: number } | undefined;
  readonly renamed?: Verdict["renamed"];
  /** The release that its state comes from, where the state says. */
  readonly from?: Release | undefined;
}

/** What rehearsing one stack, root or state found. */
export interface Rehearsed {
  readonly effects: readonly Effect[];
  /** The changes that are due with or without the upgrade. */
  readonly pending: readonly { readonly resource: string; readonly action: string }[];
  readonly modules?: readonly ModuleResult[] | undefined;
}

/** One of a root's own module calls, with all that is within it. */
export interface ModuleResult {
  readonly module: string;
  /** What it asks of the provider's version; empty if nothing. */
  readonly constraint: string;
  /** Whether that keeps it on the release in use. */
  readonly stays: boolean;
  /** Its types that cannot move as they are. */
  readonly held: readonly string[];
  /** If it stays, what would stand in the way of moving it. */
  readonly effects: readonly Effect[];
}

export type TypeName = Pick<Effect, "kind" | "type">;

export const keyOf = ({ kind, type }: TypeName): string => `${kind} ${type}`;

/** The cause, without the ways out that the report has its own words for. */
export const withoutAdvice = (reason: string): string =>
  reason.replace(/\nNothing was changed\. Ways out:.*| Pin \S+ to .*/s, "");

const GONE = "The new release cannot find it. It may be gone, or the release may look for it differently.";

/** The part of a verdict that the upgrade is to blame for. */
export function effectOf(resource: string, verdict: Verdict): Effect {
  const { type, outcome, cause, stop, obstacle, reason, renamed, from, findings } = verdict;
  return {
    kind: "resources",
    type,
    resource,
    outcome: cause === "program" || cause === "drift" ? "same" : outcome,
    holds: stop,
    changes:
      cause === "upgrade" ? findings.filter((one) => one.cause === "upgrade").map(changeOf) : undefined,
    reason: obstacle === "gone" ? GONE : reason && withoutAdvice(reason),
    renamed,
    from,
  };
}

export const changeOf = ({ attribute, before, after }: ShownFinding) => ({ attribute, before, after });

/** An effect, with what depends on the resource. `outputs` are those that only the upgrade changes. */
export function withDependents(
  effect: Effect,
  dependents: readonly string[],
  outputs: Effect["changes"],
  isAllowed: boolean,
): Effect {
  if (dependents.length === 0) return effect;
  if (effect.outcome !== "same" && effect.outcome !== "stateOnly") {
    const holds = effect.holds || (effect.outcome === "update" && Boolean(outputs?.length) && !isAllowed);
    return { ...effect, dependents, holds };
  }
  return { ...effect, dependents, outcome: "output", changes: outputs, holds: !isAllowed };
}
