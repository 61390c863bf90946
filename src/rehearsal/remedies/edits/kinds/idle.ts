/** An argument that has no effect is removed, such as `classic = null` or a dynamic block with no elements. */

import { attributeOf, equals, isWhollyKnown } from "../../../../cty/index.js";
import { holdersAt, membersAt, removals, textAt } from "../../../../hcl/index.js";
import type { BrokenArgument, Candidate } from "../candidate.js";
import { comparable, isAbsent } from "../evidence/compare.js";
import { depthOf, dotted, type FieldPath, fieldAt, pathsNear, startsWith } from "../evidence/fields.js";
import { shareAWord } from "../evidence/names.js";
import { valuesAt, without } from "../evidence/values.js";
import type { RecordedInstance } from "../source/declarations.js";
import { isAllLiteral } from "../source/literal.js";
import { isNeverSet } from "../source/variables.js";

/** Whether the old release would create the same object without the argument. */
async function changesNothing(
  { probe, path, field }: BrokenArgument,
  instance: RecordedInstance,
): Promise<boolean> {
  const values = valuesAt(instance.config, path);
  if (values.every((value) => value === null || (field.form === "block" && isAbsent(value)))) return true;
  // Only a resource has a plan that can show an argument's effect, and only if the value is known and appears in the plan.
  if (instance.mode !== "resource" || field.writeOnly || !isWhollyKnown(values)) return false;
  const given = await probe.oldResult(instance, instance.config);
  const omitted = await probe.oldResult(instance, without(path)(instance.config));
  if (!given || !omitted) return false;
  const isInPlan = comparable(valuesAt(given, path)) === comparable(values);
  return (
    isInPlan &&
    [...probe.before].every(([name, { type }]) =>
      equals(type, attributeOf(given, name), attributeOf(omitted, name)),
    )
  );
}

/** An argument that may have taken this one's place and is not set: one that a link names, or a new one of like name and type. */
export function possibleSuccessorOf({
  probe,
  path,
  field,
  links,
}: Pick<BrokenArgument, "probe" | "path" | "field" | "links">): FieldPath | undefined {
  const isFree = (target: FieldPath): boolean => membersAt(probe.declaration.holder, target).length === 0;
  const linked = links.filter(({ by }) => by !== "value" && by !== "name");
  // If the code sets the successor already, its author has provided for the change.
  if (linked.length > 0) return linked.some(({ target }) => !isFree(target)) ? undefined : linked[0]?.named;
  return pathsNear(probe.after, path).find((target) => {
    const other = fieldAt(probe.after, target);
    const isAlike =
      Boolean(other?.inner) === Boolean(field.inner) &&
      (depthOf(field.type) > 0 ||
        other?.type.kind === field.type.kind ||
        depthOf(other?.type ?? field.type) > 0);
    return (
      other?.settable &&
      isAlike &&
      !fieldAt(probe.before, target) &&
      isFree(target) &&
      shareAWord(path.slice(-1), target.slice(-1))
    );
  });
}

/** Whether the recorded calls may not show what the code sets the argument to. */
function isUnobserved({ probe, path, members, references }: BrokenArgument): boolean {
  const { declaration } = probe;
  const { file, holder, instances } = declaration;
  // Under `ignore_changes` the provider is sent the stored value in place of the code's.
  const isIgnored =
    membersAt(holder, ["lifecycle", "ignore_changes"]).some((one) =>
      /[=:]\s*"?all"?$/.test(textAt(file, one)),
    ) ||
    references.some(
      ({ target, form, whole }) =>
        target === declaration && form === "ignored" && (startsWith(path, whole) || startsWith(whole, path)),
    );
  // A value that is spelt out and that no call has lies in a dynamic block with no elements.
  const isDormant =
    instances.length > 0 &&
    isAllLiteral(file, members) &&
    instances.every(({ config }) => valuesAt(config, path).length === 0);
  return declaration.hasUnseenInstances || isIgnored || isDormant;
}

export async function idle(broken: BrokenArgument): Promise<Candidate> {
  const { probe, path, members, reason } = broken;
  const { declaration } = probe;
  const { file, instances, unit } = declaration;
  const isUnset = members.every((one) => isNeverSet(declaration, one));
  const isHarmless = async (): Promise<boolean> =>
    !isUnobserved(broken) &&
    (await Promise.all(instances.map((one) => changesNothing(broken, one)))).every(Boolean);
  const shown =
    isUnset && instances.length === 0
      ? "no call of the module gives it a value"
      : instances.every(({ config }) => valuesAt(config, path).every(isAbsent))
        ? "it is null or empty in every instance"
        : `${unit.before.version} plans the same create without it in every instance`;
  return {
    kind: "idle",
    path,
    summary: `\`${dotted(path)}\` is removed.`,
    evidence: `${reason}, and ${shown}`,
    removal: {
      changesNothing: isUnset || (await isHarmless()),
      isNeverSet: isUnset,
      mayVary: !isAllLiteral(file, members),
      possibleSuccessor: possibleSuccessorOf(broken),
    },
    needsSameText: true,
    change: without(path),
    write: (edited, body) =>
      holdersAt(body, path.slice(0, -1)).flatMap((holder) =>
        removals(edited, membersAt(holder, path.slice(-1))),
      ),
  };
}
