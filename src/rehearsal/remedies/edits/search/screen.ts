/** Tries a candidate by direct calls to the new release, which is far cheaper than a plan by the engine. */

import type { Candidate } from "../candidate.js";
import { dotted, type FieldPath, startsWith } from "../evidence/fields.js";
import { type Probe, type Problem, problemKey } from "../evidence/probe.js";
import { without } from "../evidence/values.js";
import type { BlockEdits, CheckedEdit } from "./block-edits.js";

/** The state of the search for one declaration's edits. */
export interface Search {
  readonly probe: Probe;
  readonly block: BlockEdits;
  /** The broken arguments that have no edit. They are left out of every call, so that their errors hide nothing else. */
  readonly unresolved: Set<FieldPath>;
  /** The edits that it may borrow from other blocks of its type. */
  readonly borrowable: readonly Candidate[];
}

/** What the new release objects to after the edits so far, and after `candidate` if one is given. */
export function problemsNow({ probe, block, unresolved }: Search, candidate?: Candidate): Promise<Problem[]> {
  const omitted = [...unresolved].filter((path) => dotted(path) !== dotted(candidate?.path ?? []));
  return probe.problems([
    ...omitted.map(without),
    ...block.changes(),
    ...(candidate ? [candidate.change] : []),
  ]);
}

/** Compares what the new release says without the candidate and with it, and applies the rules to the difference. */
export async function screen(search: Search, candidate: Candidate, isBorrowed = false): Promise<CheckedEdit> {
  const [before, after] = [await problemsNow(search), await problemsNow(search, candidate)];
  const [had, has] = [new Set(before.map(problemKey)), new Set(after.map(problemKey))];
  const isData = search.probe.declaration.mode === "data";
  // An error hides all differences, so a difference that appears when the error goes is not the candidate's doing.
  // For a resource the engine's plan shows any that remain. A data source has no plan, so its result is checked here.
  const isCaused = (one: Problem): boolean =>
    !had.has(problemKey(one)) && Boolean(one.error || (isData && !before.some(({ error }) => error)));
  const problems = after.filter(
    (one) => isCaused(one) || startsWith(one.path, candidate.target ?? candidate.path),
  );
  // A data source confirms an edit if its result differed in something else without the edit, and is the same with it.
  const restoresResult =
    isData &&
    after.length === 0 &&
    before.some((one) => !one.error && dotted(one.path) !== dotted(candidate.target ?? []));
  return search.block.check(
    { ...candidate, isConfirmed: candidate.isConfirmed || restoresResult },
    { problems, removesDifference: before.some((one) => !has.has(problemKey(one))), isBorrowed },
  );
}
