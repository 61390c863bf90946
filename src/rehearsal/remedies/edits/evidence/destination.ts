/** Finds the attribute of the new release that holds the value of an attribute of the old one. */
import type { Value } from "../../../../cty/index.js";
import type { Candidate } from "../candidate.js";
import type { RecordedInstance } from "../source/declarations.js";
import { areTelling, comparable, comparableAll, isZero } from "./compare.js";
import { dotted, type FieldPath, fieldAt, pathsNear } from "./fields.js";
import { sampleValue } from "./fit.js";
import { conflictLinks, type Link, linksFrom, linkTo } from "./links.js";
import { meansTheSame } from "./names.js";
import type { ConfigChange, Probe } from "./probe.js";
import { put, valuesAt } from "./values.js";

/** Where an attribute's value has gone, and what shows that. */
export type Destination = Pick<Candidate, "isConfirmed" | "namesAgree" | "matched" | "alternatives"> & {
  readonly link: Link;
};

/** The attributes that a reference sees under the old release: a resource's state, or a data source's result. */
export const oldValueOf = ({ prior, result }: RecordedInstance): Value => prior.state ?? result;

/** The instances whose attributes are known: data sources, and resources that exist. */
export const existingInstances = ({ declaration }: Probe): RecordedInstance[] =>
  declaration.instances.filter(({ mode, prior }) => mode === "data" || prior.state !== null);

/** Whether a computed string keeps its name and gets another value, as when an ID changes its meaning. */
export async function hasAnotherValue(
  probe: Probe,
  path: FieldPath,
  changes: readonly ConfigChange[],
): Promise<boolean> {
  const [old, field] = [fieldAt(probe.before, path), fieldAt(probe.after, path)];
  if (old?.type.kind !== "string" || field?.type.kind !== "string" || !old.computed) return false;
  for (const instance of probe.declaration.instances.filter(({ prior }) => prior.state !== null)) {
    const [was, newState] = [valuesAt(instance.prior.state, path), await probe.newState(instance, changes)];
    if (
      newState !== null &&
      !was.every(isZero) &&
      comparableAll(was) !== comparableAll(valuesAt(newState, path))
    )
      return true;
  }
  return false;
}

/**
 * Of several attributes that have the right value now, those that would have it for another object too. One string of the
 * stored state is altered at a time, and both releases read that state. An alteration counts only if the old release
 * then gives the old attribute a new value. Undefined if none did.
 */
async function trackingAttributes(
  probe: Probe,
  path: FieldPath,
  targets: readonly FieldPath[],
): Promise<readonly FieldPath[] | undefined> {
  const instance = probe.declaration.instances.find(({ prior }) => prior.state !== null);
  if (!instance) return undefined;
  const stored = comparableAll(valuesAt(instance.prior.state, path));
  let tracking: readonly FieldPath[] | undefined;
  for (const [name, field] of probe.before) {
    const isInput = field.type.kind === "string" && (field.settable || name === "id");
    if (!isInput || field.sensitive || name === path[0]) continue;
    const state = put(instance.prior.state, [name], sampleValue(field, 0));
    const wanted = comparableAll(valuesAt((await probe.readBy("before", instance, state)) ?? null, path));
    if (wanted === "" || wanted === stored) continue;
    const read = await probe.readBy("after", instance, state);
    if (read)
      tracking = (tracking ?? targets).filter((target) => comparableAll(valuesAt(read, target)) === wanted);
  }
  return tracking;
}

/** Chooses among the attributes that have the old one's value in every instance. `matched` are those values. */
async function chooseAmong(
  probe: Probe,
  path: FieldPath,
  equal: readonly [Link, ...Link[]],
  matched: readonly Value[],
): Promise<Destination | undefined> {
  const [first, second] = equal;
  const targets = equal.map(({ target }) => target);
  const { before } = probe.declaration.unit;
  const isGuess = first.by === "value";
  // Many resources take their naming argument as their ID. When the ID becomes something else, that argument has the old one.
  if (
    isGuess &&
    !second &&
    dotted(path) === "id" &&
    fieldAt(probe.before, first.target)?.settable &&
    areTelling(matched)
  ) {
    const says = `${before.version} uses \`${dotted(first.target)}\` as the ID, which no other attribute equals`;
    return { link: linkTo(first.target, "id", says), isConfirmed: true };
  }
  // An attribute that the old release has too has a meaning of its own, so equal values are not enough.
  const isDoubtful = second || (isGuess && fieldAt(probe.before, first.target));
  const tracking = isDoubtful ? await trackingAttributes(probe, path, targets) : undefined;
  if (tracking?.length === 0) return undefined;
  const [tracked] = tracking?.length === 1 ? tracking : [];
  if (tracked) {
    const says = `when other values are put into the state and both releases read it, only \`${dotted(tracked)}\` stays equal to \`${dotted(path)}\``;
    return { link: linkTo(tracked, "read", says), isConfirmed: true };
  }
  const conflicts =
    isGuess && fieldAt(probe.before, path)?.settable ? await conflictLinks(probe, path, targets) : [];
  const [conflict] = conflicts.length === 1 ? conflicts : [];
  const link = conflict ?? first;
  // One boolean equals half of all others.
  const isChance =
    matched.every((value) => typeof value === "boolean") &&
    new Set(matched).size < 2 &&
    !meansTheSame(path, link.target);
  const alternatives = conflict ? [] : targets.slice(1).map(dotted);
  return { link, matched, alternatives, isConfirmed: Boolean(link.samples) || !isChance };
}

/** The link of an attribute that keeps its name, and changes between a list of one object and an object. */
export const reshapedLink = ({ declaration }: Probe, path: FieldPath): Link =>
  linkTo(path, "name", `${declaration.unit.after.version} holds \`${dotted(path)}\` in another shape`);

/** `argumentEdit` is the edit of the argument of that name, if there is one. */
export async function findDestination(
  probe: Probe,
  path: FieldPath,
  changes: readonly ConfigChange[],
  argumentEdit: Candidate | undefined,
): Promise<Destination | undefined> {
  if (fieldAt(probe.after, path)?.inner) return { link: reshapedLink(probe, path), namesAgree: true };
  if (argumentEdit?.link && argumentEdit.kind === "rename")
    return { link: argumentEdit.link, isConfirmed: true };
  const states = await Promise.all(
    existingInstances(probe).map(
      async (one) => [oldValueOf(one), await probe.newState(one, changes)] as const,
    ),
  );
  const matched = states
    .flatMap(([old]) => valuesAt(old, path))
    .filter((value) => value === false || !isZero(value));
  const hasItsValue = (target: FieldPath): boolean =>
    states.every(([old, now]) => comparableAll(valuesAt(old, path)) === comparableAll(valuesAt(now, target)));
  const keepsSamples = ({ samples = [] }: Link): boolean =>
    samples.every(([old, now]) => comparable(old) === comparable(now));
  const links = await linksFrom(probe, path, "reference");
  const { version } = probe.declaration.unit.after;
  const [first, ...others] =
    links.length > 0
      ? links.filter((link) => hasItsValue(link.target) && keepsSamples(link))
      : pathsNear(probe.after, path)
          .filter((target) => matched.length > 0 && hasItsValue(target))
          .map((target) =>
            linkTo(target, "value", `only \`${dotted(target)}\` has its value under ${version}`),
          );
  return first && chooseAmong(probe, path, [first, ...others], matched);
}
