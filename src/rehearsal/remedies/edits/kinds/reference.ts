/** A reference follows its value: `random_id.a.b64` becomes `.b64_url`, and `x.metadata[0].chart` `x.metadata.chart`. */
import type { Value } from "../../../../cty/index.js";
import { membersAt, removal, type Splice, textAt } from "../../../../hcl/index.js";
import { depthOf, dotted, fieldAt, type Names, sharedScope } from "../evidence/fields.js";
import { conflicting, type Link, linksFrom, pathsNear } from "../evidence/links.js";
import { meansTheSame } from "../evidence/names.js";
import type { Change, Trial } from "../evidence/trial.js";
import { gistOfAll, isZero, put, sample, valuesAt } from "../evidence/values.js";
import type { Proposal } from "../proposal.js";
import type { Observed } from "../source/declarations.js";
import type { Use } from "../source/references.js";
import { heirOf } from "./idle.js";

/** Whether the new release lacks the attribute, or holds its objects in another way. */
export function isBrokenReference({ before, after }: Trial, { path }: Use): boolean {
  const [old, field] = [fieldAt(before, path), fieldAt(after, path)];
  if (!old || (path.length > 1 && !fieldAt(after, path.slice(0, -1)))) return false;
  return !field || (Boolean(old.inner && field.inner) && depthOf(old.type) !== depthOf(field.type));
}

/** Whether an attribute is still there, and holds something else, as when an ID changes its meaning. */
export async function hasAnotherValue(
  trial: Trial,
  path: Names,
  changes: readonly Change[],
): Promise<boolean> {
  const [old, field] = [fieldAt(trial.before, path), fieldAt(trial.after, path)];
  if (old?.type.kind !== "string" || field?.type.kind !== "string" || !old.computed) return false;
  for (const instance of trial.declaration.instances.filter(({ prior }) => prior.state !== null)) {
    const [was, view] = [valuesAt(instance.prior.state, path), await trial.view(instance, changes)];
    if (view !== null && !was.every(isZero) && gistOfAll(was) !== gistOfAll(valuesAt(view, path)))
      return true;
  }
  return false;
}

/** The splices that lead the use to another path, or to the same one in its new shape. */
function redirected({ before, after }: Trial, use: Use, target: Names): Splice[] | undefined {
  const { path, nameAt, next, form, isInSplat } = use;
  const scope = sharedScope(path, target);
  const [old, field] = [fieldAt(before, path), fieldAt(after, target)];
  if (!old || !field || use.isShared || scope.length !== path.length - 1) return undefined;
  const steps = target.slice(scope.length, -1).map((name, index) => {
    const kind = fieldAt(after, target.slice(0, scope.length + index + 1))?.type.kind;
    return kind === "object"
      ? `${name}.`
      : kind === "list" && !isInSplat && form !== "key"
        ? `${name}[0].`
        : undefined;
  });
  if (steps.includes(undefined) || (form === "key" && steps.length > 0)) return undefined;
  const text = steps.join("") + target.at(-1);
  const grown = depthOf(field.type) - depthOf(old.type);
  if (grown === 0 || (form === "ignored" && !next)) return [{ ...nameAt, text }];
  if (!old.inner || form === "key" || Math.abs(grown) > 1) return undefined;
  if (grown > 0)
    return field.type.kind === "list" && !isInSplat ? [{ ...nameAt, text: `${text}[0]` }] : undefined;
  if (next?.kind === "first")
    return [
      { ...nameAt, text },
      { start: next.start, end: next.end, text: "" },
    ];
  // A splat makes a list of one object, as the block was.
  return next?.kind === "splat"
    ? [{ ...nameAt, text }]
    : isInSplat || form === "ignored"
      ? undefined
      : [{ ...nameAt, text: `${text}[*]` }];
}

const stateOf = ({ prior, result }: Observed): Value => prior.state ?? result;

/**
 * Of several attributes with the right value, those that keep up with it. Other values go into the stored state one
 * at a time, both releases read it, and a change counts only if the old release then gives the attribute a new value.
 */
async function keepingUp(
  trial: Trial,
  path: Names,
  targets: readonly Names[],
): Promise<readonly Names[] | undefined> {
  const instance = trial.declaration.instances.find(({ prior }) => prior.state !== null);
  if (!instance) return undefined;
  const stored = gistOfAll(valuesAt(instance.prior.state, path));
  let left: readonly Names[] | undefined;
  for (const [name, field] of trial.before) {
    if (
      field.type.kind !== "string" ||
      field.sensitive ||
      name === path[0] ||
      !(field.settable || name === "id")
    )
      continue;
    const state = put(instance.prior.state, [name], sample(field, 0));
    const wanted = gistOfAll(valuesAt((await trial.readBy("before", instance, state)) ?? null, path));
    if (wanted === "" || wanted === stored) continue;
    const read = await trial.readBy("after", instance, state);
    if (read) left = (left ?? targets).filter((target) => gistOfAll(valuesAt(read, target)) === wanted);
  }
  return left;
}

/** Where an attribute's value has gone, and what shows it. */
export type Destination = Pick<Proposal, "link" | "isConfirmed" | "isPlain" | "matched" | "rivals"> & {
  readonly link: Link;
};

/** `moved` is the edit of the argument of that name, if there is one. */
export async function destinationOf(
  trial: Trial,
  path: Names,
  changes: readonly Change[],
  moved: Proposal | undefined,
): Promise<Destination | undefined> {
  const { instances, unit } = trial.declaration;
  const { version } = unit.after;
  if (fieldAt(trial.after, path)?.inner)
    return {
      link: {
        by: "name",
        target: path,
        named: path,
        says: `${version} holds \`${dotted(path)}\` in another shape`,
      },
      isPlain: true,
    };
  if (moved?.link && moved.kind === "rename") return { link: moved.link, isConfirmed: true };
  const seen = await Promise.all(
    instances
      .filter(({ mode, prior }) => mode === "data" || prior.state !== null)
      .map(async (one) => [stateOf(one), await trial.view(one, changes)] as const),
  );
  const matched = seen
    .flatMap(([old]) => valuesAt(old, path))
    .filter((value) => value === false || !isZero(value));
  const holds = (target: Names): boolean =>
    seen.every(([old, now]) => gistOfAll(valuesAt(old, path)) === gistOfAll(valuesAt(now, target)));
  const links = await linksFrom(trial, path, "reference");
  const agrees = ({ samples = [] }: Link): boolean =>
    samples.every(([old, now]) => gistOfAll([old]) === gistOfAll([now]));
  const says = (target: Names): string => `only \`${dotted(target)}\` has its value under ${version}`;
  const equal: Link[] =
    links.length > 0
      ? links.filter((link) => holds(link.target) && agrees(link))
      : pathsNear(trial.after, path)
          .filter((target) => matched.length > 0 && holds(target))
          .map((target) => ({ by: "value", target, named: target, says: says(target) }));
  const [first, second] = equal;
  if (!first) return undefined;
  // An attribute that the old release has too has a meaning of its own, so equal values are not enough.
  const isDoubtful = second || (first.by === "value" && fieldAt(trial.before, first.target));
  const targets = equal.map(({ target }) => target);
  const left = isDoubtful ? await keepingUp(trial, path, targets) : undefined;
  const [followed] = left?.length === 1 ? left : [];
  if (followed) {
    const read = `when other values are put into the state and both releases read it, only \`${dotted(followed)}\` stays equal to \`${dotted(path)}\``;
    return { link: { by: "read", target: followed, named: followed, says: read }, isConfirmed: true };
  }
  const [conflict, another] =
    first.by === "value" && fieldAt(trial.before, path)?.settable
      ? await conflicting(trial, path, targets)
      : [];
  const link = conflict && !another ? conflict : first;
  const rivals = link === conflict ? [] : targets.slice(1).map(dotted);
  const isChance =
    matched.every((value) => typeof value === "boolean") &&
    !meansTheSame(path, link.target) &&
    new Set(matched).size < 2;
  return left?.length === 0
    ? undefined
    : { link, matched, rivals, isConfirmed: Boolean(link.samples) || !isChance };
}

const UNCHANGED: Change = (config) => config;

export async function references(
  trial: Trial,
  use: Use,
  found: Destination,
  changes: readonly Change[],
): Promise<Proposal> {
  const { path, whole, file } = use;
  const { target, says } = found.link;
  const instances = trial.declaration.instances.filter(
    ({ mode, prior }) => mode === "data" || prior.state !== null,
  );
  const rest = whole.slice(path.length);
  // A whole object may have gained attributes, so the old ones are compared.
  const inner = [...(fieldAt(trial.before, whole)?.inner?.keys() ?? [])].map((name) => [...rest, name]);
  const at = (state: Value, base: Names): string =>
    (inner.length > 0 ? inner : [rest])
      .map((tail) =>
        gistOfAll(
          valuesAt(state, [...base, ...tail]).filter((value) => inner.length === 0 || !isZero(value)),
        ),
      )
      .join();
  const values = await Promise.all(
    instances.map(
      async (one) => [at(stateOf(one), path), at(await trial.view(one, changes), target)] as const,
    ),
  );
  const isEmpty = instances.every((one) =>
    valuesAt(stateOf(one), path).every((value) => value !== false && isZero(value)),
  );
  const subject = `${trial.declaration.address}.${dotted(path)}`;
  return {
    ...found,
    kind: "reference",
    path,
    target,
    summary:
      dotted(path) === dotted(target)
        ? `The reference to \`${subject}\` follows its new shape.`
        : `The reference to \`${subject}\` becomes \`${dotted(target)}\`.`,
    evidence: found.link.by === "value" ? says : `${says}, and the value is the same in every instance`,
    reference: { values, isEmpty },
    change: UNCHANGED,
    write: { file, splices: redirected(trial, use, target) },
  };
}

/** An entry of `ignore_changes` follows its argument, and goes if that has no successor. */
export async function ignoredEntry(
  trial: Trial,
  use: Use,
  moved: Proposal | undefined,
): Promise<Proposal | undefined> {
  const { path, file, entry } = use;
  const field = fieldAt(trial.before, path);
  if (!field || !entry) return undefined;
  const { version } = trial.declaration.unit.after;
  const common = { kind: "reference", path, change: UNCHANGED } as const;
  const kept: Link = {
    by: "name",
    target: path,
    named: path,
    says: `${version} holds \`${dotted(path)}\` in another shape`,
  };
  const links = fieldAt(trial.after, path)
    ? [kept]
    : moved?.link
      ? [moved.link]
      : await linksFrom(trial, path, "argument");
  const link = links.find(({ target }) => meansTheSame(path, target)) ?? links[0];
  if (link && moved?.kind !== "idle") {
    const isPlain = meansTheSame(path, link.target);
    return {
      ...common,
      target: link.target,
      link,
      isPlain,
      // What is ignored is a place, whatever becomes of its values.
      isConfirmed: link.named === link.target || link === moved?.link,
      rivals: links
        .filter(({ named }) => dotted(named) !== dotted(link.named))
        .map(({ named }) => dotted(named)),
      summary: `\`ignore_changes\` follows \`${dotted(path)}\`${link === kept ? " into its new shape" : ` to \`${dotted(link.target)}\``}.`,
      evidence: link.says,
      write: { file, splices: redirected(trial, use, link.target) },
    };
  }
  const written = textAt(file, entry);
  return {
    ...common,
    summary: `\`${dotted(path)}\` leaves \`ignore_changes\`.`,
    evidence: `${version} has no \`${dotted(path)}\` to ignore`,
    removal: { changesNothing: true, mayVary: true, heir: heirOf({ trial, path, field, links: [] }) },
    write(edited, body) {
      const [list] = membersAt(body, ["lifecycle", "ignore_changes"]);
      const items = list?.form === "attribute" && list.value.kind === "tuple" ? list.value.items : [];
      const item = items.find((one) => textAt(edited, one) === written);
      // The last of a line takes the comma before it, as in JSON.
      return (
        item && [
          removal({ ...edited, isJson: edited.isJson || /^ *\]/.test(edited.text.slice(item.end)) }, item),
        ]
      );
    },
  };
}
