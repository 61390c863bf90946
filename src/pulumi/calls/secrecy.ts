/** Finds the secret parts of a provider's answer. Every answer that goes to the engine passes through here. */

import { type Path, PathSet, type Type, type Value } from "../../cty/index.js";
import { sameAt } from "../../lifecycle/index.js";
import { type Block, flaggedPaths, impliedType, sensitiveTexts } from "../../schema/index.js";
import { DISTINCTIVE, pathsRevealing, plainTexts, SecretFinder, secretTexts } from "../../secrets/index.js";
import type { Inputs } from "./inputs.js";
import type { Session } from "./session.js";

/** What was stored of an object before. */
export interface Earlier {
  readonly state: Value;
  readonly secrets: PathSet;
}

/**
 * Where an object is secret: where the schema says, where its inputs were, where it was and has not changed, and
 * wherever it repeats a secret of its inputs, its earlier state, its provider's configuration or another resource.
 */
export function secretsIn(
  session: Session,
  block: Block,
  state: Value,
  inputs: Inputs,
  earlier?: Earlier,
): PathSet {
  const type = impliedType(block);
  const own = sensitiveTexts(block, [state, earlier?.state ?? null], inputs.texts);
  const former = earlier ? secretTexts(type, earlier.state, earlier.secrets) : new Set<string>();
  const isSame = (path: Path): boolean =>
    earlier !== undefined && sameAt(block, earlier.state, state, path) === true;
  const marked = [
    inputs.paths,
    flaggedPaths(block, state, "sensitive"),
    [...(earlier?.secrets ?? [])].filter(isSame),
    readBack(session, type, state, inputs.config).filter((path) => !isSame(path)),
  ];
  if (own.size + former.size + session.secrets.size === 0) return PathSet.of(...marked);

  // Text that the program also gives in the clear, as a password `test` in a name `my-test`, was not copied from there.
  const doubtful = new SecretFinder([
    ...session.secrets,
    ...former,
    ...[...own].filter((text) => text.length < DISTINCTIVE),
  ]);
  const isSecretInput = PathSet.of(
    inputs.paths,
    flaggedPaths(block, inputs.config, "sensitive"),
    flaggedPaths(block, inputs.config, "writeOnly"),
  );
  const open = new Set<string>();
  for (const text of doubtful.size > 0 ? plainTexts(inputs.config, isSecretInput) : [])
    for (const found of [text, ...doubtful.plainlyIn(text)]) open.add(found);
  const unless = (texts: Iterable<string>): string[] => [...texts].filter((text) => !open.has(text));
  const finder = new SecretFinder([
    ...unless(session.secrets),
    ...[...own].filter((text) => text.length >= DISTINCTIVE || !open.has(text)),
  ]);
  return PathSet.of(
    ...marked,
    pathsRevealing(type, state, (text) => own.has(text) || finder.reveals(text)),
    // A value that has not changed was checked when it was first stored.
    copies(type, state, unless(former)).filter((path) => !isSame(path)),
  );
}

/** Where a state has a secret of another resource, unless the program itself put that secret there in the clear. */
function readBack({ seen }: Session, type: Type, state: Value, config: Value): Path[] {
  const revealing = (value: Value): Path[] => pathsRevealing(type, value, (text) => seen.reveals(text));
  const found = seen.size > 0 ? revealing(state) : [];
  const given = PathSet.of(found.length > 0 ? revealing(config) : []);
  return found.filter((path) => !given.touches(path));
}

/** Whether a read brought text that is long enough to be another resource's secret. */
export function hasNewText(block: Block, before: Value, after: Value): boolean {
  const long = pathsRevealing(impliedType(block), after, (text) => text.length >= DISTINCTIVE);
  return long.some((path) => !sameAt(block, before, after, path));
}

function copies(type: Type, state: Value, texts: readonly string[]): Path[] {
  const finder = new SecretFinder(texts);
  return texts.length > 0 ? pathsRevealing(type, state, (text) => finder.reveals(text)) : [];
}
