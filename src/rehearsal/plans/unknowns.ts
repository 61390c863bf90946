/**
 * A change that is due anyway may take a value from a resource that the same apply creates or replaces. That value is
 * unknown in both plans, so comparing them says nothing about it.
 */
import { lazy } from "../../base/index.js";
import { blockOf } from "./from-terraform.js";
import type { Change, Plan, TypeName } from "./plan.js";
import { readDifferently, topAttributeOf, UNKNOWN } from "./values.js";

/** The paths of an existing resource or an output whose values the configuration computes from unknown ones. */
export function unknownArguments({ action, after, mayFollow }: Change): string[] {
  if (!["update", "replace", "output"].includes(action)) return [];
  return [...after].flatMap(([path, { text }]) =>
    text === UNKNOWN && mayFollow?.(path) !== false ? path : [],
  );
}

/**
 * Returns a function that says whether a change that is due anyway stays unproven because of its unknown values.
 * `moves` says whether the proof has a type on another release than the baseline has.
 *
 * An update writes only if those values turn out to differ, and either release may decide that otherwise. So it is
 * unproven if it or its sources move. A replacement happens in any case, and makes a new object as a create does. It is
 * unproven, as an output is, only if the releases already read one of its sources differently.
 */
export function doubtsIn(
  proof: Plan,
  baseline: Plan,
  moves: (type: TypeName) => boolean,
): (change: Change) => boolean {
  const isMoved = ({ of }: Change): boolean => of !== undefined && moves(of);
  function isReadDifferently({ address }: Change): boolean {
    const [old, next] = [baseline, proof].map((plan) => plan.instances.get(address)?.values());
    const { changed = [], added = [] } = old && next ? readDifferently(old, next) : {};
    // Nothing can be using a new top-level attribute yet, but a new nested one is part of a value that may be in use.
    return changed.length > 0 || added.some((path) => path !== topAttributeOf(path));
  }
  const blocksThat = (isWanted: (change: Change) => boolean): (() => Set<string>) =>
    lazy(() => {
      const changes = [...proof.changes.values()].filter(isWanted);
      return new Set(changes.map(({ address }) => proof.instances.get(address)?.block ?? blockOf(address)));
    });
  const [changing, moving, differing] = [
    blocksThat(() => true),
    blocksThat(isMoved),
    blocksThat(isReadDifferently),
  ];

  return (change) => {
    // The plan does not say what an output depends on.
    if (change.action === "output") return differing().size > 0;
    const sources = change.action === "replace" ? differing() : isMoved(change) ? changing() : moving();
    return proof.instances.get(change.address)?.dependsOn.some((block) => sources.has(block)) ?? false;
  };
}
