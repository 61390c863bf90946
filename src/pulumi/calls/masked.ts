/**
 * A path is masked if `ignoreChanges` hides a change that an upgrade would make there, or if that change was allowed
 * and its update failed. The record keeps these paths until an update succeeds that does not ignore them.
 */
import { type Path, selectorOf, type Value, valueAt } from "../../cty/index.js";
import { type Change, isSet, mixedChanges } from "../../gate/index.js";
import { sameAt } from "../../lifecycle/index.js";
import { inBothSpellings, type Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { schemaOf } from "../../upgrade/index.js";

/** Whether a path lies at, within or around one that is ignored. */
export function isIgnored(ignored: readonly Path[], path: Path): boolean {
  return ignored.some((pattern) =>
    pattern.every((step, at) => {
      const own = path[at];
      return own === undefined || step === "*" || selectorOf(step) === selectorOf(own);
    }),
  );
}

/**
 * The masked paths that the program has not edited. A value that appears where the last inputs have none does not count
 * as an edit, since the engine drops what a program gives for a renamed attribute while that is ignored.
 */
export function unedited(
  target: Target,
  masked: readonly Path[],
  versions: { readonly last: Value; readonly config: Value },
  changes: readonly Change[],
): Path[] {
  const { block } = schemaOf(target);
  const [last, config] = [inBothSpellings(target, versions.last), inBothSpellings(target, versions.config)];
  const hadValue = (path: Path): boolean => isSet(block, last, path);
  const mixed = mixedChanges(changes, (path) => valueAt(impliedType(block), config, path)?.value ?? null);
  return masked.filter(
    (path) => sameAt(block, last, config, path) !== false || !hadValue(path) || mixed.touches(path),
  );
}
