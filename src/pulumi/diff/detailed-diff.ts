import { compareText, type Path, PathSet } from "../../cty/index.js";
import type { Mapping } from "../../naming/index.js";
import { formatPropertyPath, parsePropertyPath, propertyPath } from "../values/index.js";
import { type Change, findChanges, type Supplied, type Versions } from "./changes.js";

/** What happens to one property, and whether that forces a replacement. */
export type DiffKind = Change["kind"] | `${Change["kind"]}-replace`;

/**
 * The engine shows the old outputs and the new inputs at each path. So the sets of `prior` have to be in the order
 * of the old outputs, and those of `config` in the program's.
 */
interface DiffRequest extends Versions {
  readonly mapping: Mapping;
  /** The paths that force a replacement. */
  readonly replace: readonly Path[];
  /** What is secret in any of the three versions. */
  readonly secrets: PathSet;
}

export interface DetailedDiff {
  readonly detail: Map<string, DiffKind>;
  /** The paths of `detail` whose new value comes from the provider, and so is not among the inputs. */
  readonly supplied: Map<string, readonly Supplied[]>;
}

/**
 * What a plan changes, by Pulumi property path and at full depth, down to a secret or sensitive value. Side effects
 * of planning, such as computed attributes that become unknown, are named only if nothing else explains the
 * change or the replacement. Each of the `replace` paths is marked.
 */
export function detailedDiff(request: DiffRequest): DetailedDiff {
  const { mapping, secrets, replace } = request;
  const forcing = PathSet.of(replace);
  const changes = findChanges(mapping.shape, request, secrets, forcing);

  const pathsOf = (some: readonly Change[]): PathSet => PathSet.of(some.map(({ path }) => path));
  const causes = pathsOf(changes.filter(({ incidental }) => !incidental));
  const unexplained = replace.filter((path) => !causes.touches(path));
  const blamed = PathSet.of(unexplained);
  const named = changes.filter(
    ({ incidental, path }) => !incidental || blamed.touches(path) || (causes.isEmpty && forcing.isEmpty),
  );

  const diff = new Map<string, DiffKind>();
  const supplied: DetailedDiff["supplied"] = new Map();
  for (const { steps, path, kind, supplied: values } of named) {
    const key = formatPropertyPath(steps);
    if (values) supplied.set(key, values);
    // One member of a set may be deleted at the index where another is added, which makes an update.
    const merged = diff.has(key) ? "update" : kind;
    diff.set(key, forcing.touches(path) ? `${merged}-replace` : merged);
  }

  // A write-only attribute forces a replacement with no trace in either state.
  const shown = pathsOf(named);
  for (const path of unexplained.filter((candidate) => !shown.touches(candidate))) {
    diff.set(propertyPath(mapping.shape, path, secrets), "update-replace");
  }
  return { detail: diff, supplied };
}

/** The top-level properties that a diff concerns, in name order. */
export function changedProperties(diff: ReadonlyMap<string, DiffKind>): string[] {
  const names = [...diff.keys()].map((path) => String(parsePropertyPath(path)[0]));
  return [...new Set(names)].sort(compareText);
}
