/** Compares two plans of a unit. Whatever the proof has beyond the baseline is a finding. */
import type { Action, Change, Diagnostic, Plan, TypeName } from "./plan.js";
import { doubtsIn, unknownArguments } from "./unknowns.js";
import { changedPaths, isBlank, UNKNOWN } from "./values.js";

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
  /** Set if the baseline has the change too, and the values at `paths` are unknown in both plans. */
  readonly isDue?: boolean | undefined;
}

/** The paths at which a change does something else than the baseline's change of the same address and action. */
function pathsBeyond(change: Change, due: Change): string[] {
  if (!["update", "replace", "output"].includes(change.action)) return [];
  const changed = [change, due].flatMap(({ before, after }) => changedPaths(before, after));
  // In a replacement every computed attribute is unknown. One that only one of the releases has is no difference.
  const isOnlyIn = (one: Change, other: Change, path: string): boolean =>
    change.action === "replace" &&
    one.after.get(path)?.text === UNKNOWN &&
    !other.after.has(path) &&
    !other.before.has(path);
  // Both updates may end alike although only the new release writes the path, as when it clears a setting that the
  // deployed release does not know. Older providers also swap null and an empty value in any update, which is no write.
  const isWritten = ({ before, after }: Change, path: string): boolean => {
    const [old, next] = [before.get(path)?.text, after.get(path)?.text];
    return change.action === "update" && old !== next && !(isBlank(old) && isBlank(next));
  };
  return [...new Set(changed)].filter((path) =>
    change.after.get(path)?.text === due.after.get(path)?.text
      ? isWritten(change, path) && !isWritten(due, path)
      : !isOnlyIn(change, due, path) && !isOnlyIn(due, change, path),
  );
}

/**
 * The findings of a proof. The unit is safe if there are none. A baseline that has errors excuses no change. `moves`
 * says whether the proof has a type on another release than the baseline has.
 */
export function compare(
  proof: Plan,
  baseline: Plan | undefined,
  moves: (type: TypeName) => boolean = () => true,
): Finding[] {
  const excused = baseline?.errors.length === 0 ? baseline.changes : undefined;
  const isDoubtful = baseline && doubtsIn(proof, baseline, moves);
  const changes = [...proof.changes.values()].flatMap((change): Finding[] => {
    const { address, action, of, before, after } = change;
    const [due, finding] = [excused?.get(address), { cause: action, address, of, change }];
    if (due?.action !== action) return [{ ...finding, paths: changedPaths(before, after) }];
    const paths = pathsBeyond(change, due);
    if (paths.length > 0) return [{ ...finding, paths }];
    const unknown = unknownArguments(change);
    return unknown.length > 0 && isDoubtful?.(change) ? [{ ...finding, paths: unknown, isDue: true }] : [];
  });
  const errors = proof.errors.map(
    (error): Finding => ({ cause: "error", address: error.address, of: error.of, paths: [], error }),
  );
  const unplanned = (errors.length > 0 ? [] : proof.unplanned).map(
    (address): Finding => ({ cause: "unplanned", address, of: proof.instances.get(address)?.of, paths: [] }),
  );
  return [...errors, ...changes, ...unplanned];
}
