import type { Type, Value } from "../cty/index.js";
import { candidateGroups, pairFirst } from "./candidates.js";
import { canBecome } from "./check-applied.js";
import { knownColumns } from "./known-columns.js";

/** For each pattern, in order, the index of the first value not yet taken that its unknowns allow it to become. */
export function pairCompatible(
  type: Type,
  patterns: readonly Value[],
  values: readonly Value[],
): (number | undefined)[] {
  const pairs = pairFirst(candidateGroups(patterns, values, knownColumns(type)), (p, v) =>
    canBecome(type, undefined, patterns[p] ?? null, values[v] ?? null),
  );
  return patterns.map((_, index) => pairs[index]);
}
