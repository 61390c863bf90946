/**
 * The data that the loop and its remedies exchange. A remedy makes choices and has them planned, and never writes a
 * file.
 */
import type { ChangeSet } from "../changeset/change-set.js";
import type { PostWriteStep } from "../changeset/write.js";
import type { Finding } from "../plans/compare.js";
import type { Diagnostic, Plan, TypeName } from "../plans/plan.js";
import type { Suspects } from "../plans/suspects.js";
import type { Project, Skipped, Unit } from "../units/unit.js";
import type { Edits } from "./edits/chosen.js";

/** The manifest's keys that let a change pass the gate. */
export const GATE_KEYS = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"] as const;

/** One of those keys, to be written for a type with the new release's version as its value. */
export interface Acceptance extends TypeName {
  readonly key: (typeof GATE_KEYS)[number];
}

/** What has been chosen for one project. */
export interface Decision {
  /** The types that stay on the deployed release. */
  readonly held: readonly TypeName[];
  /**
   * The gate keys to write. `all` allows every change, so that a plan shows what the new release would do; that is
   * never written.
   */
  readonly accepted: readonly Acceptance[] | "all";
  /** Whether the project is left as it is, because no remedy makes it safe. */
  readonly isLeft: boolean;
  /** The findings that led to this decision, for the report. */
  readonly causes: readonly UnitFinding[];
}

export const UNDECIDED: Decision = { held: [], accepted: [], isLeft: false, causes: [] };

export interface Choices {
  /** The edits to the user's code. Version constraints and pins are applied on top of them. */
  readonly edits: Edits;
  readonly decisions: ReadonlyMap<Project, Decision>;
}

/** The files that a set of choices produces, with what the report has to say about them. */
export interface Proposal {
  readonly changes: ChangeSet;
  readonly postWriteSteps: readonly PostWriteStep[];
  /** The reasons why no files could be proposed for a project. They count as errors of its units' proofs. */
  readonly obstacles: ReadonlyMap<Project, readonly Diagnostic[]>;
  /** The projects that are served through tfmux, and so have a gate. */
  readonly gated: ReadonlySet<Project>;
  /**
   * The projects in which an upgraded provider is still served through a pin, whichever types are held, each with the
   * reasons.
   */
  readonly pinned?: ReadonlyMap<Project, readonly string[]>;
  /** The units that use a changed file, and are not rehearsed. */
  readonly unrehearsedUsers: readonly Skipped[];
  /** What the user still has to do, as sentences. */
  readonly todo: readonly string[];
  /** The edits that a program needs for its new SDK. The proof assumes them, and only the user can make them. */
  readonly programEdits?: readonly string[];
}

/** The part of a proposal that is for one package of a Pulumi project. */
export interface PackageProposal
  extends Pick<Proposal, "changes" | "postWriteSteps" | "todo" | "programEdits"> {
  /** Whether tfmux serves the package, so that its gate checks every change. */
  readonly isGated: boolean;
}

/** A finding, with the plans that it comes from. */
export interface UnitFinding extends Finding {
  readonly unit: Unit;
  readonly proof: Plan;
  readonly baseline: Plan | undefined;
  suspects(): Suspects;
}

/** What one unit's plans showed. It is safe if it has neither an error nor a finding. */
export interface Result {
  readonly project: Project;
  readonly unit: Unit;
  /** Why the unit could be planned on neither release. */
  readonly error?: string | undefined;
  readonly proof: Plan;
  /** The baseline is only planned if the proof has a change or an error. */
  readonly baseline?: Plan | undefined;
  readonly findings: readonly UnitFinding[];
  /** The changes that a flag or the manifest accepts. */
  readonly allowed: readonly UnitFinding[];
  /** If the gate stops a plan that is safe otherwise, the keys that would let it pass. */
  readonly unaccepted: readonly Acceptance[];
}

/** One pass of the loop. */
export interface Trial {
  readonly choices: Choices;
  readonly proposal: Proposal;
  /** The results of each project's units. A project that is left as it is has no entry. */
  readonly results: ReadonlyMap<Project, readonly Result[]>;
}

/**
 * Runs one pass: proposes the files for some choices, and plans with them. A unit whose files equal those of an earlier
 * pass is not planned again.
 */
export type Attempt = (choices: Choices) => Promise<Trial>;

/** A remedy returns a trial with fewer findings if it can, and otherwise the trial that it was given. */
export type Remedy = (trial: Trial, attempt: Attempt) => Promise<Trial>;

export const decisionOf = ({ choices }: Trial, project: Project): Decision =>
  choices.decisions.get(project) ?? UNDECIDED;

export const findingsOf = ({ results }: Trial, project: Project): UnitFinding[] =>
  (results.get(project) ?? []).flatMap(({ findings }) => findings);

/** A trial's choices, with other decisions for some projects. */
export function withDecisions({ choices }: Trial, changed: Iterable<readonly [Project, Decision]>): Choices {
  return { ...choices, decisions: new Map([...choices.decisions, ...changed]) };
}

/** Adds findings to a decision's causes. A finding that is there already is kept as it was first seen. */
export function withCauses(decision: Decision, findings: readonly UnitFinding[]): Decision {
  const causes = new Map<string, UnitFinding>();
  for (const one of [...decision.causes, ...findings]) {
    const key = JSON.stringify([one.unit.name, one.address, one.cause, one.error?.message]);
    if (!causes.has(key)) causes.set(key, one);
  }
  return { ...decision, causes: [...causes.values()] };
}
