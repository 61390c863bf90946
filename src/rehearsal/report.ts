/** What `tfmux upgrade` found, as plain JSON. It is what `--json` prints, and holds no secret. */
import { groupBy } from "../base/group-by.js";
import { redact } from "../secrets/index.js";
import { describe, type ResourceReport, type TypeReport, typeReports, worstFirst } from "./causes.js";
import type { Action } from "./plans/plan.js";
import { unknownArguments } from "./plans/unknowns.js";
import { type EditsReport, reportEdits } from "./remedies/edits/report.js";
import { type Decision, decisionOf, type Result, type Trial } from "./remedies/remedy.js";
import { displayPath } from "./units/find.js";
import type { Skipped, Unit } from "./units/unit.js";

export interface UnitReport {
  readonly kind: Unit["kind"];
  readonly name: string;
  /** `held` means that no remedy made the unit safe, so its files are left as they are. */
  readonly result: "proven" | "pinned" | "held" | "error";
  readonly error: string | undefined;
  /** How many resources its proof covered. */
  readonly resources: number;
  /** What a reader should know about the unit's proof, such as what it could not cover. */
  readonly notes: readonly string[];
  /** The changes that the engine plans with or without the upgrade, such as unapplied edits and repairs of drift. */
  readonly pending: readonly { readonly resource: string; readonly action: Action }[];
}

export interface Report extends EditsReport {
  /** `safe` means that raising the versions is enough, and `edited` that the upgrade also takes edits to the code. */
  readonly verdict: "safe" | "edited" | "pinned" | "held" | "error";
  readonly providers: readonly {
    readonly name: string;
    readonly address: string;
    readonly from: readonly string[];
    readonly to: string;
  }[];
  readonly units: readonly UnitReport[];
  /** The causes of everything that is held back, worst first. */
  readonly types: readonly TypeReport[];
  readonly allowed: readonly ResourceReport[];
  readonly deprecations: readonly { readonly message: string; readonly places: readonly string[] }[];
  readonly notRehearsed: readonly Skipped[];
  /**
   * If something is held back: later releases of the same major versions, as `NAME@VERSION`, that hold nothing back.
   */
  readonly laterReleases?: readonly string[] | undefined;
  /** The files that a real run writes or deletes. */
  readonly files: readonly string[];
  /**
   * `todo` has what the user must do once the files are written, as sentences. `deploy` has the commands to run then.
   */
  readonly todo: readonly string[];
  readonly deploy: readonly string[];
  /** The edits that go with a new SDK, which the user has to make. */
  readonly programEdits: readonly string[];
}

const UNKNOWN_VALUES =
  "Some changes that are due anyway have values that are only known after apply, and those will come from the new release. To have the earlier release decide them, apply before you upgrade.";

function notesOn({ unit, proof, baseline, findings }: Result): string[] {
  const [failure] = baseline?.errors ?? [];
  const why = failure
    ? `It cannot be planned on the deployed release: ${redact(failure.message)}`
    : "The deployed release is not known, or is the new one. If a commit has raised the lock already, give --since and the commit before it.";
  return [
    ...(unit.notes ?? []),
    ...(findings.length > 0 && (!baseline || failure)
      ? [`It has no baseline, so every change counts, also one that was due anyway. ${why}`]
      : []),
    ...(findings.length === 0 && [...proof.changes.values()].some((one) => unknownArguments(one).length > 0)
      ? [UNKNOWN_VALUES]
      : []),
    ...(proof.errors.length === 0 && proof.instances.size === 0 ? ["ITS STATE IS EMPTY."] : []),
  ];
}

function unitReport(
  first: Result,
  last: Result | undefined,
  { held }: Decision,
  error: string | undefined,
  pinned: readonly string[] | undefined,
): UnitReport {
  const { unit, proof, baseline } = last ?? first;
  const excused = new Set((last ?? first).allowed.map(({ address }) => address));
  const pending = last ? proof.changes : baseline?.changes;
  return {
    kind: unit.kind,
    name: unit.name,
    result: error ? "error" : !last ? "held" : held.length > 0 || pinned ? "pinned" : "proven",
    error: error && redact(error),
    resources: [...proof.instances.values()].filter(({ of }) => of.kind === "resources").length,
    notes: error ? [] : [...notesOn(first), ...(pinned ?? [])],
    pending: [...(pending?.values() ?? [])].flatMap(({ address, action }) =>
      excused.has(address) ? [] : { resource: address, action },
    ),
  };
}

function deprecationsIn(results: readonly Result[]): Report["deprecations"] {
  const warnings = results
    .flatMap(({ proof }) => proof.warnings)
    .filter(({ message }) => /deprecat/i.test(message));
  return groupBy(warnings, ({ message }) => [message]).map(([message, alike]) => {
    const places = alike.flatMap(({ location, address }) =>
      location ? `${displayPath(location.file)}:${location.line}` : (address ?? []),
    );
    const inOrder = [...new Set(places)].sort(new Intl.Collator("en", { numeric: true }).compare);
    return { message: redact(message), places: inOrder };
  });
}

/** The folders that never reached the loop: those that are skipped, and those that could not be opened. */
export interface LeftOut {
  readonly skipped: readonly Skipped[];
  readonly failed: readonly (Pick<UnitReport, "kind" | "name"> & { readonly error: string })[];
}

export function buildReport(
  { first, last, errors }: { first: Trial; last: Trial; errors: readonly Result[] },
  { skipped, failed }: LeftOut,
): Report {
  const projects = [...first.results.keys()];
  const proven = [...last.results.values()].flat();
  const [lastOf, errorOf] = [proven, errors].map((all) => new Map(all.map((one) => [one.unit, one])));
  const planned = [...first.results.values()].flat().map((result) => {
    const { unit, project } = result;
    return unitReport(
      result,
      lastOf?.get(unit),
      decisionOf(last, project),
      errorOf?.get(unit)?.error,
      last.proposal.pinned?.get(project),
    );
  });
  const units = [
    ...failed.map(
      (one): UnitReport => ({
        ...one,
        error: redact(one.error),
        result: "error",
        resources: 0,
        notes: [],
        pending: [],
      }),
    ),
    ...groupBy(planned, ({ name }) => [name]).flatMap(
      ([, ways]) => ways.find(({ error }) => error) ?? ways[0] ?? [],
    ),
  ];
  const worst = (["error", "held", "pinned"] as const).find((one) =>
    units.some(({ result }) => result === one),
  );
  const steps = groupBy(
    projects.flatMap((project) => project.steps),
    ({ provider, to }) => [`${provider} ${to}`],
  );
  const rehearsed = new Set(projects.map(({ name }) => name));
  const others = [
    ...skipped,
    ...projects.flatMap((project) => project.skipped),
    ...last.proposal.unrehearsedUsers.filter(({ name }) => !rehearsed.has(name)),
  ];
  const { changes, postWriteSteps, todo, programEdits = [] } = last.proposal;
  const allowed = proven.flatMap(({ project, allowed: own }) => own.map((one) => describe(project, one)));
  const edits = reportEdits(last.choices.edits, last.choices.decisions);
  return {
    verdict: worst ?? (edits.edits.length + programEdits.length > 0 ? "edited" : "safe"),
    providers: steps.flatMap(([, alike]) =>
      alike.slice(0, 1).map(({ name, provider, to }) => ({
        name,
        address: provider,
        from: [...new Set(alike.flatMap(({ from }) => from ?? []))],
        to,
      })),
    ),
    units,
    ...edits,
    types: typeReports(last),
    allowed: worstFirst([...new Map(allowed.map((one) => [`${one.unit} ${one.resource}`, one])).values()]),
    deprecations: deprecationsIn(proven),
    notRehearsed: [...new Map(others.map((one) => [one.name, one])).values()],
    files:
      worst === "error"
        ? []
        : [...new Set([...changes.keys(), ...postWriteSteps.flatMap(({ paths }) => paths.slice(0, 1))])]
            .map(displayPath)
            .sort(),
    todo,
    programEdits,
    deploy: [...new Set([...last.results.keys()].map(({ deploy }) => deploy))],
  };
}
