/** What the loop and its remedies say to each other. A remedy chooses and proposes, and never writes. */
import type { ChangeSet } from "../changeset/change-set.js";
import type { PostWriteStep } from "../changeset/write.js";
import type { Finding } from "../plans/compare.js";
import type { Diagnostic, Plan, TypeName } from "../plans/plan.js";
import type { Suspects } from "../plans/suspects.js";
import type { Project, Skipped, Unit } from "../units/unit.js";
import type { Edits } from "./edits/chosen.js";

/** The manifest's keys that let a change pass the gate. */
export const GATE_KEYS = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"] as const;

/** A key that is written for a type, with the new release's version as its value. */
export interface Acceptance extends TypeName {
  readonly key: (typeof GATE_KEYS)[number];
}

/** What has been chosen for one project. */
export interface Decision {
  /** The types that stay on the deployed release. */
  readonly held: readonly TypeName[];
  /** `all` opens the gate, so that a plan shows what the new release would do. That is never written. */
  readonly accepted: readonly Acceptance[] | "all";
  /** Whether it is left as it is, since no remedy makes it safe. */
  readonly isLeft: boolean;
  /** The findings that led to this. */
  readonly causes: readonly UnitFinding[];
}

export const UNDECIDED: Decision = { held: [], accepted: [], isLeft: false, causes: [] };

export interface Choices {
  /** Changes to the users' own files, which constraints and pins are laid over. */
  readonly edits: Edits;
  readonly decisions: ReadonlyMap<Project, Decision>;
}

/** The files that some choices come to. */
export interface Proposal {
  readonly changes: ChangeSet;
  readonly postWriteSteps: readonly PostWriteStep[];
  /** Why no files could be proposed for a project. These count as the errors of its proofs. */
  readonly obstacles: ReadonlyMap<Project, readonly Diagnostic[]>;
  /** The projects that are served through tfmux, and so have a gate. */
  readonly gated: ReadonlySet<Project>;
  /** The projects in which an upgraded provider stays pinned whatever types are held, each with the reasons. */
  readonly pinned?: ReadonlyMap<Project, readonly string[]>;
  /** The units that use a changed file, and are not rehearsed. */
  readonly unrehearsedUsers: readonly Skipped[];
  /** What the user has to do besides, each as a sentence. */
  readonly todo: readonly string[];
  /** The edits that the proof took as made, and that only the user can make: those that go with a new SDK. */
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
  /** Why it could be planned on neither release. */
  readonly error?: string | undefined;
  readonly proof: Plan;
  /** It is planned only if the proof has a change or an error. */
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
  /** Of the units of each project that is not left. */
  readonly results: ReadonlyMap<Project, readonly Result[]>;
}

/** Proposes files for some choices, and plans with them. A unit whose files are as in an earlier pass costs nothing. */
export type Attempt = (choices: Choices) => Promise<Trial>;

/** Gives a trial with fewer findings if it can, and else the one that it was given. */
export type Remedy = (trial: Trial, attempt: Attempt) => Promise<Trial>;

export const decisionOf = ({ choices }: Trial, project: Project): Decision =>
  choices.decisions.get(project) ?? UNDECIDED;

export const findingsOf = ({ results }: Trial, project: Project): UnitFinding[] =>
  (results.get(project) ?? []).flatMap(({ findings }) => findings);

/** A trial's choices, with other decisions for some projects. */
export function withDecisions({ choices }: Trial, changed: Iterable<readonly [Project, Decision]>): Choices {
  return { ...choices, decisions: new Map([...choices.decisions, ...changed]) };
}

/** Each finding once, as it was first seen. */
export function withCauses(decision: Decision, findings: readonly UnitFinding[]): Decision {
  const causes = new Map<string, UnitFinding>();
  for (const one of [...decision.causes, ...findings]) {
    const key = JSON.stringify([one.unit.name, one.address, one.cause, one.error?.message]);
    if (!causes.has(key)) causes.set(key, one);
  }
  return { ...decision, causes: [...causes.values()] };
}
