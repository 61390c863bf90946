/** A reference follows its value: `random_id.a.b64` becomes `.b64_url`, and `x.metadata[0].chart` `x.metadata.chart`. */
import type { Value } from "../../../../cty/index.js";
import type { Splice } from "../../../../hcl/index.js";
import type { Candidate } from "../candidate.js";
import { comparableAll, isZero } from "../evidence/compare.js";
import { type Destination, existingInstances, oldValueOf } from "../evidence/destination.js";
import { depthOf, dotted, type FieldPath, fieldAt, sharedScope } from "../evidence/fields.js";
import { type ConfigChange, NO_CHANGE, type Probe } from "../evidence/probe.js";
import { valuesAt } from "../evidence/values.js";
import type { Reference } from "../source/references.js";

/** Whether the new release lacks the attribute, or has changed it between a list of objects and an object. */
export function isBrokenReference({ before, after }: Probe, { path }: Reference): boolean {
  const [old, field] = [fieldAt(before, path), fieldAt(after, path)];
  if (!old || (path.length > 1 && !fieldAt(after, path.slice(0, -1)))) return false;
  return !field || (Boolean(old.inner && field.inner) && depthOf(old.type) !== depthOf(field.type));
}

/** The splices that point a reference at another path, or at the same one in its new shape. Undefined if that cannot be written. */
export function redirectSplices(
  { before, after }: Probe,
  reference: Reference,
  target: FieldPath,
): Splice[] | undefined {
  const { path, nameAt, next, form, isInSplat } = reference;
  const scope = sharedScope(path, target);
  const [old, field] = [fieldAt(before, path), fieldAt(after, target)];
  if (!old || !field || reference.isShared || scope.length !== path.length - 1) return undefined;
  // The blocks between the old attribute's own block and the target, each as `name.` or `name[0].`.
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
  // 1 if an object has become a list of one, and -1 for the reverse.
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
  // Where the code uses the whole list, `[*]` turns the object back into a list of one.
  return next?.kind === "splat"
    ? [{ ...nameAt, text }]
    : isInSplat || form === "ignored"
      ? undefined
      : [{ ...nameAt, text: `${text}[*]` }];
}

export async function referenceEdit(
  probe: Probe,
  reference: Reference,
  found: Destination,
  changes: readonly ConfigChange[],
): Promise<Candidate> {
  const { path, whole, file } = reference;
  const { target, says } = found.link;
  const instances = existingInstances(probe);
  const rest = whole.slice(path.length);
  // An object may have gained attributes, so only those that it had before are compared.
  const inner = [...(fieldAt(probe.before, whole)?.inner?.keys() ?? [])].map((name) => [...rest, name]);
  const at = (state: Value, where: FieldPath): string =>
    comparableAll(valuesAt(state, where).filter((value) => inner.length === 0 || !isZero(value)));
  const states = await Promise.all(
    instances.map(async (one) => [oldValueOf(one), await probe.newState(one, changes)] as const),
  );
  const changed = (inner.length > 0 ? inner : [rest])
    .filter((tail) =>
      states.some(([old, now]) => at(old, [...path, ...tail]) !== at(now, [...target, ...tail])),
    )
    .map((tail) => [...target, ...tail]);
  const isEmpty = instances.every((one) =>
    valuesAt(oldValueOf(one), path).every((value) => value !== false && isZero(value)),
  );
  const subject = `${probe.declaration.address}.${dotted(path)}`;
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
    referenceValues: { changed, isEmpty },
    change: NO_CHANGE,
    write: { file, splices: redirectSplices(probe, reference, target) },
  };
}
