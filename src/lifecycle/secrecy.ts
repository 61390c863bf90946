import { type Path, PathSet, type Value } from "../cty/index.js";
import { type Block, flaggedPaths, impliedType, sensitiveTexts } from "../schema/index.js";
import { pathsRevealing, SecretFinder } from "../secrets/index.js";

/** What is known to be secret going into a call. */
export interface Secrecy {
  readonly paths: Iterable<Path>;
  readonly texts: ReadonlySet<string>;
}

/** What a message has to withhold of any of the objects: where the schema says, where the input was, and wherever either is repeated. */
export function secretPaths(block: Block, objects: readonly Value[], { paths, texts }: Secrecy): PathSet {
  const finder = new SecretFinder(sensitiveTexts(block, objects, texts));
  const searched = finder.size > 0 ? objects : [];
  return PathSet.of(
    paths,
    ...objects.map((object) => flaggedPaths(block, object, "sensitive")),
    ...searched.map((object) => pathsRevealing(impliedType(block), object, (text) => finder.reveals(text))),
  );
}
