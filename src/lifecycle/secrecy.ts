import { type Path, PathSet, type Value } from "../cty/index.js";
import { type Block, flaggedPaths, impliedType, sensitiveTexts } from "../schema/index.js";
import { pathsRevealing, SecretFinder } from "../secrets/index.js";

/** What is known to be secret going into a call. */
export interface Secrecy {
  readonly paths: Iterable<Path>;
  readonly texts: ReadonlySet<string>;
}

/**
 * The paths that a message must hide in any of the objects: those that the schema marks sensitive, those of secret
 * inputs, and any that repeat one of these values.
 */
export function secretPaths(block: Block, objects: readonly Value[], { paths, texts }: Secrecy): PathSet {
  const finder = new SecretFinder(sensitiveTexts(block, objects, texts));
  const searched = finder.size > 0 ? objects : [];
  return PathSet.of(
    paths,
    ...objects.map((object) => flaggedPaths(block, object, "sensitive")),
    ...searched.map((object) => pathsRevealing(impliedType(block), object, (text) => finder.reveals(text))),
  );
}
