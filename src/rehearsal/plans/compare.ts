/** Compares two plans of a unit. Whatever the proof has beyond the baseline is a finding. */
import type { Action, Change, Diagnostic, Plan, TypeName } from "./plan.js";
import { followsDifference, unknownArguments } from "./unknowns.js";
import { changedPaths, UNKNOWN } from "./values.js";

/** Something that keeps a unit from being safe, unless it is allowed. */
export interface Finding {
  /**
   * The action of a change; or `error` if the proof failed there; or `unplanned` if the proof left the resource out.
   */
  readonly cause: Action | "error" | "unplanned";
  readonly address: string | undefined;
  readonly of: TypeName | undefined;
  readonly change?: Change | undefined;
  /** The paths at which the change plans other values than the baseline does. */
  readonly paths: readonly string[];
  readonly error?: Diagnostic | undefined;
}

/** The paths at which a change plans other values than the baseline's change of the same address and action. */
function pathsBeyond(change: Change, due: Change): string[] {
  if (!["update", "replace", "output"].includes(change.action)) return [];
  const changed = [change, due].flatMap(({ before, after }) => changedPaths(before, after));
  // In a replacement every computed attribute is unknown. One that only one of the releases has is no difference.
  const isOnlyIn = (one: Change, other: Change, path: string): boolean =>
    change.action === "replace" &&
    one.after.get(path)?.text === UNKNOWN &&
    !other.after.has(path) &&
    !other.before.has(path);
  return [...new Set(changed)].filter(
    (path) =>
      change.after.get(path)?.text !== due.after.get(path)?.text &&
      !isOnlyIn(change, due, path) &&
      !isOnlyIn(due, change, path),
  );
}

/** The findings of a proof. The unit is safe if there are none. A baseline that has errors excuses no change. */
export function compare(proof: Plan, baseline: Plan | undefined): Finding[] {
  const excused = baseline?.errors.length === 0 ? baseline.changes : undefined;
  const follows = baseline && followsDifference(proof, baseline);
  function beyond(change: Change, due: Change): string[] {
    const [known, unknown] = [pathsBeyond(change, due), unknownArguments(change)];
    return known.length === 0 && unknown.length > 0 && follows?.(change) ? unknown : known;
  }
  const changes = [...proof.changes.values()].flatMap((change): Finding[] => {
    const { address, action, of, before, after } = change;
    const due = excused?.get(address);
    const paths = due?.action === action ? beyond(change, due) : changedPaths(before, after);
    return due?.action === action && paths.length === 0
      ? []
      : [{ cause: action, address, of, change, paths }];
  });
  const errors = proof.errors.map(
    (error): Finding => ({ cause: "error", address: error.address, of: error.of, paths: [], error }),
  );
  const unplanned = (errors.length > 0 ? [] : proof.unplanned).map(
    (address): Finding => ({ cause: "unplanned", address, of: proof.instances.get(address)?.of, paths: [] }),
  );
  return [...errors, ...changes, ...unplanned];
}
