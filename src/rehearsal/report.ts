/** What `tfmux upgrade` found, as plain JSON. It is what `--json` prints, and the only place that hides secrets. */
import { groupBy } from "../base/group-by.js";
import { redact } from "../secrets/index.js";
import { type Action, keyOf, type Location, type TypeName } from "./plans/plan.js";
import { readDifferently } from "./plans/suspects.js";
import { ancestorsOf, type Leaves, UNKNOWN } from "./plans/values.js";
import { type EditsReport, reportEdits } from "./remedies/edits/report.js";
import { type Decision, decisionOf, type Judged, type Result, type Trial } from "./remedies/remedy.js";
import { nameOf } from "./units/find.js";
import type { Project, Skipped, Unit } from "./units/unit.js";

/** Worst first. `invalid`: the plan fails there. `undetermined`: the plan left it out. */
const OUTCOMES = [
  "gone",
  "delete",
  "forget",
  "replace",
  "update",
  "create",
  "invalid",
  "output",
  "undetermined",
] as const;

/** What would happen to one resource or output. */
export interface ResourceReport {
  readonly unit: string;
  /** Its address or URN. An error of the whole unit has none. */
  readonly resource: string | undefined;
  readonly outcome: (typeof OUTCOMES)[number];
  readonly location: Location | undefined;
  readonly changes: readonly {
    readonly attribute: string;
    readonly before: string;
    readonly after: string;
    readonly forces: boolean;
  }[];
  readonly reason: string | undefined;
}

/** One cause: a type, or with no `type` what no type explains. */
export interface TypeReport {
  readonly kind: TypeName["kind"] | "provider";
  readonly type: string | undefined;
  readonly outcome: ResourceReport["outcome"];
  /** The releases that it stays on, if it is pinned. */
  readonly pinnedTo: string | undefined;
  readonly resources: readonly ResourceReport[];
  /** What would change because of those. */
  readonly dependents: readonly ResourceReport[];
}

export interface UnitReport {
  readonly kind: Unit["kind"];
  readonly name: string;
  /** `held`: it is left as it is. */
  readonly result: "proven" | "pinned" | "held" | "error";
  readonly error: string | undefined;
  /** How many resources its proof covered. */
  readonly resources: number;
  /** What a reader has to know about its proof. */
  readonly notes: readonly string[];
  /** The changes that are due with or without the upgrade. */
  readonly pending: readonly { readonly resource: string; readonly action: Action }[];
}

export interface Report extends EditsReport {
  /** `safe`: raising the versions is all that it takes. `edited`: it is finished with edits. */
  readonly verdict: "safe" | "edited" | "pinned" | "held" | "error";
  readonly providers: readonly {
    readonly name: string;
    readonly address: string;
    readonly from: readonly string[];
    readonly to: string;
  }[];
  readonly units: readonly UnitReport[];
  /** Worst first. */
  readonly types: readonly TypeReport[];
  readonly allowed: readonly ResourceReport[];
  readonly deprecations: readonly { readonly message: string; readonly places: readonly string[] }[];
  readonly notRehearsed: readonly Skipped[];
  /** If something is held back: later releases of the same major versions, as `NAME@VERSION`, on which nothing is. */
  readonly laterReleases?: readonly string[] | undefined;
  /** The files that a real run writes or deletes. */
  readonly files: readonly string[];
  /** What to do once they are written, each as a sentence, and the commands that deploy them. */
  readonly todo: readonly string[];
  readonly deploy: readonly string[];
  /** The edits that go with a new SDK, which the user has to make. */
  readonly programEdits: readonly string[];
}

const rank = ({ outcome }: Pick<ResourceReport, "outcome">): number => OUTCOMES.indexOf(outcome);
const worstFirst = <T extends Pick<ResourceReport, "outcome">>(all: readonly T[]): T[] =>
  all.toSorted((a, b) => rank(a) - rank(b));
const shownPlace = (location: Location | undefined): Location | undefined =>
  location && { ...location, file: nameOf(location.file) };

const LONGEST_VALUE = 200;

/** `others` are more versions of the value. What any of them marks as sensitive is hidden in all. */
function shownChanges(
  paths: readonly string[],
  [before, after, ...others]: readonly [Leaves, Leaves, ...(Leaves | undefined)[]],
  forcing: readonly string[] = [],
): ResourceReport["changes"] {
  const hidden = new Set(
    [before, after, ...others].flatMap((leaves) =>
      [...(leaves?.values() ?? [])].flatMap(({ hiddenAt }) => hiddenAt ?? []),
    ),
  );
  const shown = paths.flatMap((path) => {
    const within = ancestorsOf(path);
    if (within.slice(0, -1).some((one) => after.get(one)?.text === UNKNOWN)) return [];
    const secret = within.find((one) => hidden.has(one));
    const show = (leaves: Leaves): string => {
      const text = secret === undefined ? redact(leaves.get(path)?.text ?? "null") : "(sensitive)";
      return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
    };
    const forces = forcing.some((one) => within.includes(one));
    const isNoise = forcing.length > 0 && !forces && after.get(path)?.text === UNKNOWN;
    return isNoise
      ? []
      : { attribute: redact(secret ?? path), before: show(before), after: show(after), forces };
  });
  return [...new Map(shown.map((one) => [one.attribute, one])).values()].sort(
    (a, b) => Number(b.forces) - Number(a.forces),
  );
}

function describe(
  project: Project,
  { unit, address, cause, change, paths, error, baseline }: Judged,
): ResourceReport {
  const hasValues = change && ["update", "replace", "output"].includes(cause);
  const old = address === undefined ? undefined : baseline?.instances.get(address)?.values();
  return {
    unit: unit.name,
    resource: address,
    outcome: cause === "error" ? "invalid" : cause === "unplanned" ? "undetermined" : cause,
    location: shownPlace(error?.location ?? (address === undefined ? undefined : project.locate(address))),
    changes: hasValues ? shownChanges(paths, [change.before, change.after, old], change.forcing) : [],
    reason: error && redact(error.message),
  };
}

/** The instances of a type that the new release only reads differently, which is why their dependents change. */
function sourcesOf(project: Project, type: TypeName, { unit, proof, baseline }: Judged): ResourceReport[] {
  const all = [...proof.instances].flatMap(([address, { of, values }]) => {
    const old = keyOf(of) === keyOf(type) && baseline?.instances.get(address)?.values();
    return old ? { address, old, next: values(), ...readDifferently(old, values()) } : [];
  });
  const how = all.some(({ changed }) => changed.length > 0) ? "changed" : "added";
  return all
    .filter((one) => one[how].length > 0)
    .map(({ address, old, next, [how]: paths }) => ({
      unit: unit.name,
      resource: address,
      outcome: "output",
      location: shownPlace(project.locate(address)),
      changes: shownChanges(paths, [old, next]),
      reason: undefined,
    }));
}

/** The type that a finding is put under: its likeliest suspect that is pinned or, with no pins, that is certain. */
function blamedFor(finding: Judged, { held }: Decision): TypeName | undefined {
  const { groups } = finding.suspects();
  const pinned = new Set(held.map(keyOf));
  if (pinned.size > 0) return groups.flatMap((group) => group.filter((one) => pinned.has(keyOf(one))))[0];
  const [likeliest = [], next] = groups;
  return next && likeliest.length === 1 ? likeliest[0] : finding.of;
}

function typeReports({ choices }: Trial): TypeReport[] {
  const blamed = [...choices.decisions].flatMap(([project, decision]) =>
    decision.causes.map((finding) => ({ project, decision, finding, type: blamedFor(finding, decision) })),
  );
  const reports = groupBy(blamed, ({ type, decision }) => [`${type && keyOf(type)} ${decision.isLeft}`]).map(
    ([, all]): TypeReport => {
      const { type, decision } = all[0] as (typeof blamed)[number];
      const isOwn = ({ finding: { of, error } }: (typeof all)[number]): boolean =>
        !type || (of !== undefined && keyOf(of) === keyOf(type) && !error?.refersTo.length);
      const [own = [], dependents = []] = [true, false].map((wanted) =>
        all.filter((one) => isOwn(one) === wanted).map(({ project, finding }) => describe(project, finding)),
      );
      const sources = groupBy(own.length > 0 ? [] : all, ({ finding }) => [finding.proof]).flatMap(
        ([, [first]]) => (type && first ? sourcesOf(first.project, type, first.finding) : []),
      );
      const releases = all.flatMap(({ project }) => (type && project.deployedOf(type)) ?? []);
      return {
        kind: type?.kind ?? "provider",
        type: type?.type,
        outcome: worstFirst(own)[0]?.outcome ?? "output",
        pinnedTo: type && !decision.isLeft ? [...new Set(releases)].join(", ") : undefined,
        resources: worstFirst([...own, ...sources]),
        dependents: worstFirst(dependents),
      };
    },
  );
  const worst = ({ resources, dependents }: TypeReport): number =>
    Math.min(...[resources[0], dependents[0]].map((one) => (one ? rank(one) : OUTCOMES.length)));
  return reports.sort((a, b) => worst(a) - worst(b) || (a.type ?? "").localeCompare(b.type ?? ""));
}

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
      location ? `${nameOf(location.file)}:${location.line}` : (address ?? []),
    );
    return { message: redact(message), places: [...new Set(places)] };
  });
}

/** What went before the loop: the folders that are not rehearsed, and those that could not be opened. */
export interface Surroundings {
  readonly skipped: readonly Skipped[];
  readonly failed: readonly (Pick<UnitReport, "kind" | "name"> & { readonly error: string })[];
}

export function buildReport(
  { first, last, errors }: { first: Trial; last: Trial; errors: readonly Result[] },
  { skipped, failed }: Surroundings,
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
    ...last.proposal.sharers.filter(({ name }) => !rehearsed.has(name)),
  ];
  const { changes, finishes, todo, programEdits = [] } = last.proposal;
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
        : [...new Set([...changes.keys(), ...finishes.flatMap(({ paths }) => paths.slice(0, 1))])]
            .map(nameOf)
            .sort(),
    todo,
    programEdits,
    deploy: [...new Set([...last.results.keys()].map(({ deploy }) => deploy))],
  };
}
