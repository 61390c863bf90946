/**
 * Guesses which types cause a finding. The guess only orders the search for a pin: the engine's next plan is what
 * decides.
 */
import { groupBy } from "../../base/group-by.js";
import { lazy } from "../../base/index.js";
import type { Finding } from "./compare.js";
import { keyOf, type Plan, type TypeName } from "./plan.js";
import { readDifferently, UNKNOWN } from "./values.js";

export interface Suspects {
  /** Whether the first group is certainly the cause, because nothing else that the finding depends on differs. */
  readonly isCertain: boolean;
  /** Groups of suspected types, the likeliest first. The last group has every upgraded type that the unit uses. */
  readonly groups: readonly (readonly TypeName[])[];
}

export const uniqueTypes = (types: Iterable<TypeName>): TypeName[] => [
  ...new Map([...types].map((type) => [keyOf(type), type])).values(),
];

/**
 * Returns a function that gives a finding's suspects. `moves` says whether the upgrade gives a type another release.
 */
export function suspectsIn(
  findings: readonly Finding[],
  proof: Plan,
  baseline: Plan | undefined,
  moves: (type: TypeName) => boolean,
): (finding: Finding) => Suspects {
  const instances = new Map([...(baseline?.instances ?? []), ...proof.instances]);
  const moving = [...instances].filter(([, { of }]) => moves(of));
  const found = new Set(findings.map(({ address }) => address));
  const reach = (address: string): "planned" | "changed" | "added" | "same" => {
    if (found.has(address)) return "planned";
    const [old, next] = [baseline, proof].map((plan) => plan?.instances.get(address)?.values());
    const { changed = [], added = [] } = old && next ? readDifferently(old, next) : {};
    return changed.length > 0 ? "changed" : added.length > 0 ? "added" : "same";
  };
  const sources = lazy(() => {
    const all = moving.map(([address, { of, block }]) => ({ address, of, block, how: reach(address) }));
    const differing = all.filter(({ how }) => how !== "same");
    // Two instances for each type and kind of difference are enough, since one of them may be the finding itself. That
    // keeps the work linear in the number of findings.
    const sample = (some: typeof all): typeof all =>
      groupBy(some, ({ of, how }) => [keyOf(of) + how]).flatMap(([, alike]) => alike.slice(0, 2));
    const byBlock = new Map(
      groupBy(differing, ({ block }) => [block]).map(([key, some]) => [key, sample(some)]),
    );
    // Pulumi does not record what depends on a data source, so any data source that differs is a suspect for every
    // finding.
    const loose = sample(differing.filter(({ block }) => block === ""));
    return { any: sample(differing), byBlock, loose };
  });
  const everything = uniqueTypes(moving.map(([, { of }]) => of));

  return (finding) => {
    const { address = "", of, error, change, paths } = finding;
    const own = of && moves(of) ? [of] : [];
    // A resource is its own cause if it is not found, or if only values change that the configuration does not compute.
    const isAlone =
      finding.cause === "gone" ||
      (["update", "replace"].includes(finding.cause) &&
        paths.every((path) => change?.mayFollow?.(path) === false));
    if (own.length > 0 && isAlone) return { isCertain: true, groups: [own, everything] };
    const dependsOn = instances.get(address)?.dependsOn;
    const { any, byBlock, loose } = sources();
    const above = dependsOn ? [...dependsOn.flatMap((block) => byBlock.get(block) ?? []), ...loose] : any;
    const that = (how: string): TypeName[] =>
      above.filter((source) => source.how === how && source.address !== address).map((source) => source.of);
    const referred = (error?.refersTo ?? []).filter(moves);
    const [planned, changed, added] = [that("planned"), that("changed"), that("added")];
    const mayFollow = paths.some((path) => change?.after.get(path)?.text === UNKNOWN) && planned.length > 0;
    const order = mayFollow
      ? [planned, changed, own, added]
      : error
        ? [referred, own, changed, added]
        : [changed, own, planned, added];
    const groups = [...order, everything].map(uniqueTypes).filter((group) => group.length > 0);
    const isOwn = own.length > 0 && referred.length + planned.length + changed.length === 0;
    return { isCertain: isOwn && (error !== undefined || added.length === 0), groups };
  };
}
