/** Groups the findings of an upgrade by the type that causes them, and hides every sensitive value. */
import { groupBy } from "../base/group-by.js";
import { redact } from "../secrets/index.js";
import { keyOf, type Location, type TypeName } from "./plans/plan.js";
import { ancestorsOf, type Leaves, readDifferently, secrecyOf, UNKNOWN } from "./plans/values.js";
import type { Decision, Trial, UnitFinding } from "./remedies/remedy.js";
import { displayPath } from "./units/find.js";
import type { Project } from "./units/unit.js";

/**
 * What can happen to a resource, worst first. `invalid` means that its plan fails, and `undetermined` that the plan
 * left it out.
 */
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
  /** The resource's address or URN. Undefined for an error that is about the whole unit. */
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

/** One cause of findings: a type, or everything that no single type explains, in which case `type` is undefined. */
export interface TypeReport {
  readonly kind: TypeName["kind"] | "provider";
  readonly type: string | undefined;
  readonly outcome: ResourceReport["outcome"];
  /** If the type is pinned, the releases that it stays on. */
  readonly pinnedTo: string | undefined;
  readonly resources: readonly ResourceReport[];
  /** The other resources and outputs that would change because of `resources`. */
  readonly dependents: readonly ResourceReport[];
}

const rank = ({ outcome }: Pick<ResourceReport, "outcome">): number => OUTCOMES.indexOf(outcome);
export const worstFirst = <T extends Pick<ResourceReport, "outcome">>(all: readonly T[]): T[] =>
  all.toSorted((a, b) => rank(a) - rank(b));
const shownPlace = (location: Location | undefined): Location | undefined =>
  location && { ...location, file: displayPath(location.file) };

const LONGEST_VALUE = 200;

/**
 * The old and new values at some paths, ready to print. A value is hidden if `before`, `after` or any of `others`,
 * which are more versions of the same object, marks it as sensitive.
 */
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
    const isMark = secret !== undefined && path === secrecyOf(secret);
    const show = (leaves: Leaves): string => {
      if (isMark) return leaves.has(path) ? "yes" : "no";
      const text = secret === undefined ? redact(leaves.get(path)?.text ?? "null") : "(sensitive)";
      return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
    };
    const forces = forcing.some((one) => within.includes(one));
    const isNoise = forcing.length > 0 && !forces && after.get(path)?.text === UNKNOWN;
    return isNoise
      ? []
      : {
          attribute: redact(isMark ? path : (secret ?? path)),
          before: show(before),
          after: show(after),
          forces,
        };
  });
  return [...new Map(shown.map((one) => [one.attribute, one])).values()].sort(
    (a, b) => Number(b.forces) - Number(a.forces),
  );
}

const DUE_BUT_UNKNOWN =
  "This change is due anyway. But its values are known only after apply, so no plan can prove that both releases make the same change. Apply your outstanding changes, and run the upgrade again.";

export function describe(
  project: Project,
  { unit, address, cause, change, paths, error, baseline, isDue }: UnitFinding,
): ResourceReport {
  const hasValues = change && ["update", "replace", "output"].includes(cause);
  const old = address === undefined ? undefined : baseline?.instances.get(address)?.values();
  return {
    unit: unit.name,
    resource: address,
    outcome: cause === "error" ? "invalid" : cause === "unplanned" ? "undetermined" : cause,
    location: shownPlace(error?.location ?? (address === undefined ? undefined : project.locate(address))),
    changes: hasValues ? shownChanges(paths, [change.before, change.after, old], change.forcing) : [],
    reason: isDue ? DUE_BUT_UNKNOWN : error && redact(error.message),
  };
}

/**
 * The instances of a type that have no planned change, but whose attributes the new release reads differently. They
 * explain why the resources that depend on them change.
 */
function sourcesOf(
  project: Project,
  type: TypeName,
  { unit, proof, baseline }: UnitFinding,
): ResourceReport[] {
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

/**
 * The type under which the report lists a finding. If types are pinned, it is the likeliest suspect among them.
 * Otherwise it is the only likely suspect, or else the type of the finding's own resource.
 */
function blamedFor(finding: UnitFinding, { held }: Decision): TypeName | undefined {
  const { groups } = finding.suspects();
  const pinned = new Set(held.map(keyOf));
  if (pinned.size > 0) return groups.flatMap((group) => group.filter((one) => pinned.has(keyOf(one))))[0];
  const [likeliest = [], next] = groups;
  return next && likeliest.length === 1 ? likeliest[0] : finding.of;
}

export function typeReports({ choices }: Trial): TypeReport[] {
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
