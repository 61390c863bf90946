/** The arguments of the new release that a broken argument may have become. */
import { membersAt } from "../../../../hcl/index.js";
import { comparableAll } from "./compare.js";
import { dotted, type FieldPath, fieldAt, pathsNear } from "./fields.js";
import { conflictLinks, type Link, linksFrom, linkTo } from "./links.js";
import { meansTheSame } from "./names.js";
import type { Probe } from "./probe.js";
import { valuesAt } from "./values.js";

/**
 * If the state upgrader or a deprecation names a target, only that counts. Otherwise any argument nearby that the code
 * does not set is a guess: one that has a value in a resource's new state, or one that is new in a data source or provider.
 */
export async function possibleTargets(probe: Probe, path: FieldPath): Promise<Link[]> {
  const { declaration, before, after } = probe;
  const { version } = declaration.unit.after;
  const links = await linksFrom(probe, path, "argument");
  if (links.length > 0) return links;
  if (fieldAt(after, path)?.settable)
    return [linkTo(path, "name", `${version} still has \`${dotted(path)}\`, and takes it in another form`)];

  const isResource = declaration.mode === "resource";
  const states = await Promise.all(
    isResource ? declaration.instances.map((one) => probe.newState(one, [])) : [],
  );
  const hasValue = (target: FieldPath): boolean =>
    states.some((state) => comparableAll(valuesAt(state, target)) !== "");
  const unset = pathsNear(after, path).filter(
    (target) =>
      dotted(target) !== "id" &&
      fieldAt(after, target)?.settable &&
      membersAt(declaration.holder, target).length === 0,
  );
  const conflicts = await conflictLinks(
    probe,
    path,
    unset.filter((target) => hasValue(target) || meansTheSame(path, target)),
  );
  const guesses = unset
    .filter((target) => (isResource ? hasValue(target) : !fieldAt(before, target)))
    .filter((target) => !conflicts.some((one) => one.target === target));
  const shown = isResource ? "has its value" : "gives the same result";
  return [
    ...conflicts,
    ...guesses.map((target) =>
      linkTo(target, "value", `only \`${dotted(target)}\` ${shown} under ${version}`),
    ),
  ];
}
