/**
 * A change that is due anyway may take a value from a resource that the same apply creates or replaces. That value is
 * unknown in both plans, so comparing them says nothing about it.
 */
import { lazy } from "../../base/index.js";
import type { Change, Plan } from "./plan.js";
import { readDifferently, topAttributeOf, UNKNOWN } from "./values.js";

/** The paths of an existing resource or an output whose values the configuration computes from unknown ones. */
export function unknownArguments({ action, after, mayFollow }: Change): string[] {
  if (!["update", "replace", "output"].includes(action)) return [];
  return [...after].flatMap(([path, { text }]) =>
    text === UNKNOWN && mayFollow?.(path) !== false ? path : [],
  );
}

/**
 * Returns a function that says whether a change depends on a resource which is about to change, and which the two
 * releases read differently. Its unknown values are then likely to differ too.
 */
export function followsDifference(proof: Plan, baseline: Plan): (change: Change) => boolean {
  function differs(address: string): boolean {
    const [old, next] = [baseline, proof].map((plan) => plan.instances.get(address)?.values());
    const { changed = [], added = [] } = old && next ? readDifferently(old, next) : {};
    // Nothing can be using a new top-level attribute yet, but a new nested one is part of a value that may be in use.
    return changed.length > 0 || added.some((path) => path !== topAttributeOf(path));
  }
  const blocks = lazy(
    () =>
      new Set(
        [...proof.changes.keys()].filter(differs).map((address) => proof.instances.get(address)?.block),
      ),
  );
  return ({ address, action }) =>
    // The plan does not say what an output depends on.
    action === "output"
      ? blocks().size > 0
      : (proof.instances.get(address)?.dependsOn.some((block) => blocks().has(block)) ?? false);
}
