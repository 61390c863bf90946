import { dynamicType, type Path, PathSet, pathsRevealing, secretTexts, type Value } from "../cty/index.js";
import { type Block, flaggedPaths, impliedType, mapFlagged } from "../schema/index.js";
import { sameAt } from "./same-at.js";

/** What is known to be secret going into a call. */
export interface Secrecy {
  readonly paths: Iterable<Path>;
  readonly texts: ReadonlySet<string>;
}

/** The text of every sensitive and write-only value in the objects, added to `known`. */
export function sensitiveTexts(
  block: Block,
  objects: readonly Value[],
  known: Iterable<string>,
): Set<string> {
  const texts = new Set(known);
  const collect = (value: Value): Value => {
    secretTexts(dynamicType, value, PathSet.all, texts);
    return value;
  };
  for (const object of objects) {
    mapFlagged(block, object, "sensitive", collect);
    mapFlagged(block, object, "writeOnly", collect);
  }
  return texts;
}

/** Where any of the objects is secret: where the schema says, where the input was, and wherever either is repeated. */
export function secretPaths(block: Block, objects: readonly Value[], { paths, texts }: Secrecy): PathSet {
  const known = sensitiveTexts(block, objects, texts);
  return PathSet.of(
    paths,
    ...objects.map((object) => flaggedPaths(block, object, "sensitive")),
    ...objects.map((object) => pathsRevealing(impliedType(block), object, known)),
  );
}

/** The secret paths of `before` whose value is still the same in `after`, and so still secret. */
export function stillSecret(block: Block, before: Value, after: Value, secrets: PathSet): Path[] {
  return [...secrets].filter((path) => sameAt(block, before, after, path));
}
