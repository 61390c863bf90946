/**
 * A change that is due anyway may take a value from a resource that the same apply creates or replaces, or from a data
 * source that it reads. That value is unknown in both plans, so comparing them says nothing about it.
 */
import { lazy } from "../../base/index.js";
import { blockOf } from "./from-terraform.js";
import { type Change, NO_BLOCK, type Plan, type TypeName } from "./plan.js";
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
  const isMoved = ({ of }: Pick<Change, "of">): boolean => of !== undefined && moves(of);
  function isReadDifferently(address: string): boolean {
    const [old, next] = [baseline, proof].map((plan) => plan.instances.get(address)?.values());
    const { changed = [], added = [] } = old && next ? readDifferently(old, next) : {};
    // Nothing can be using a new top-level attribute yet, but a new nested one is part of a value that may be in use.
    return changed.length > 0 || added.some((path) => path !== topAttributeOf(path));
  }
  const blocksOf = (some: readonly (readonly [string, unknown])[]): Set<string> =>
    new Set(some.map(([address]) => proof.instances.get(address)?.block ?? blockOf(address)));
  const pending = lazy(() => [...proof.changes, ...[...proof.instances].filter(([, one]) => one.isDeferred)]);
  const changing = lazy(() => blocksOf(pending()));
  const moving = lazy(() => blocksOf(pending().filter(([, one]) => isMoved(one))));
  // One unknown part makes a whole text unknown, so the source that differs need not be the one that changes.
  const differing = lazy(() =>
    blocksOf(
      [...proof.instances].filter(
        ([address, one]) => (isMoved(one) || proof.changes.has(address)) && isReadDifferently(address),
      ),
    ),
  );
  const isPendingDifferent = lazy(() => [...changing()].some((block) => differing().has(block)));

  return (change) => {
    const sources = change.refersTo ?? proof.instances.get(change.address)?.dependsOn ?? [];
    const dependsOn = (blocks: Set<string>): boolean => sources.some((block) => blocks.has(block));
    if (dependsOn(differing()) || differing().has(NO_BLOCK)) return true;
    // The plan names only what an output refers to directly, so anything may lie behind a local value or a module,
    // and any pending resource behind a data source that the apply reads.
    const isIndirect = change.refersTo?.some((name) => /^(local|module)\./.test(name)) ?? true;
    if (change.action === "output") return isIndirect ? differing().size > 0 : isPendingDifferent();
    return change.action === "update" && dependsOn(isMoved(change) ? changing() : moving());
  };
}
