/** An argument that does nothing goes, such as `classic = null` or a dynamic block with nothing to repeat. */

import { memoize } from "../../../../base/index.js";
import { attributeOf, equals, isWhollyKnown } from "../../../../cty/index.js";
import { holdersAt, membersAt, removals, textAt } from "../../../../hcl/index.js";
import { depthOf, dotted, fieldAt, type Names, startsWith } from "../evidence/fields.js";
import { pathsNear } from "../evidence/links.js";
import { shareAWord } from "../evidence/names.js";
import { gist, isAbsent, setAt, valuesAt } from "../evidence/values.js";
import type { Broken, Proposal } from "../proposal.js";
import type { Declaration, Observed, SourceModule } from "../source/declarations.js";
import { isAllLiteral } from "../source/move.js";

/** Whether the old release would create the same object without the argument. */
async function changesNothing({ trial, path, field }: Broken, instance: Observed): Promise<boolean> {
  const values = valuesAt(instance.config, path);
  if (values.every((value) => value === null || (field.form === "block" && isAbsent(value)))) return true;
  // Only a resource's plan shows what an argument does, and only if the value is known and in the plan.
  if (instance.mode !== "resource" || field.writeOnly || !isWhollyKnown(values)) return false;
  const given = await trial.oldResult(instance, instance.config);
  const omitted = await trial.oldResult(
    instance,
    setAt(instance.config, path, () => null),
  );
  if (!given || !omitted) return false;
  const isInPlan = gist(valuesAt(given, path)) === gist(values);
  return (
    isInPlan &&
    [...trial.before].every(([name, { type }]) =>
      equals(type, attributeOf(given, name), attributeOf(omitted, name)),
    )
  );
}

/** A place that may have taken the argument's over: one that a link names, or a new one with a like name. */
export function heirOf({
  trial,
  path,
  field,
  links,
}: Pick<Broken, "trial" | "path" | "field" | "links">): Names | undefined {
  const isFree = (target: Names): boolean => membersAt(trial.declaration.holder, target).length === 0;
  const linked = links.filter(({ by }) => by !== "value" && by !== "name");
  // Where the successor is written already, the user has provided for it.
  if (linked.length > 0) return linked.some(({ target }) => !isFree(target)) ? undefined : linked[0]?.named;
  return pathsNear(trial.after, path).find((target) => {
    const other = fieldAt(trial.after, target);
    const isAlike =
      Boolean(other?.inner) === Boolean(field.inner) &&
      (depthOf(field.type) > 0 ||
        other?.type.kind === field.type.kind ||
        depthOf(other?.type ?? field.type) > 0);
    return (
      other?.settable &&
      isAlike &&
      !fieldAt(trial.before, target) &&
      isFree(target) &&
      shareAWord(path.slice(-1), target.slice(-1))
    );
  });
}

export async function idle(broken: Broken): Promise<Proposal[]> {
  const { trial, path, members, uses } = broken;
  const { declaration } = trial;
  const { file, instances, unit } = declaration;
  const isNull = members.every((one) => one.form === "attribute" && one.value.kind === "null");
  // Under `ignore_changes` the provider is sent the stored value, so what the user wrote was never seen.
  const isHidden =
    declaration.isPartlySeen ||
    membersAt(declaration.holder, ["lifecycle", "ignore_changes"]).some((one) =>
      /[=:]\s*"?all"?$/.test(textAt(file, one)),
    ) ||
    uses.some(
      (use) =>
        use.target === declaration &&
        use.form === "ignored" &&
        (startsWith(path, use.whole) || startsWith(use.whole, path)),
    );
  const results = isNull
    ? []
    : isHidden
      ? [false]
      : await Promise.all(instances.map((one) => changesNothing(broken, one)));
  const isUnset = instances.every(({ config }) => valuesAt(config, path).every(isAbsent));
  return [
    {
      kind: "idle",
      path,
      summary: `\`${dotted(path)}\` goes.`,
      evidence: `${broken.reason}, and ${isUnset ? "it is null or empty in every instance" : `${unit.before.version} plans the same create without it in every instance`}`,
      removal: {
        changesNothing: results.every(Boolean),
        mayVary: !isAllLiteral(file, members),
        heir: heirOf(broken),
      },
      needsSameText: true,
      change: (config) => setAt(config, path, () => null),
      write: (edited, body) =>
        holdersAt(body, path.slice(0, -1)).flatMap((holder) =>
          removals(edited, membersAt(holder, path.slice(-1))),
        ),
    },
  ];
}

const variablesIn = (text: string): string[] =>
  [...text.matchAll(/\bvar\.([\w-]+)/g)].map(([, name = ""]) => name);

/** Has each removal name the variables that nothing uses once all the removals are made. */
export function namingUnused<T extends { readonly declaration: Declaration; readonly proposal: Proposal }>(
  edits: readonly T[],
): T[] {
  const removedBy = ({ declaration: { file, holder }, proposal: { kind, path } }: T): string[] =>
    kind === "idle" ? membersAt(holder, path).flatMap((one) => variablesIn(textAt(file, one))) : [];
  const usesIn = memoize(({ files }: SourceModule) => {
    const counts = new Map<string, number>();
    for (const name of files.flatMap(({ text }) => variablesIn(text)))
      counts.set(name, (counts.get(name) ?? 0) + 1);
    return counts;
  });
  for (const edit of edits)
    for (const name of removedBy(edit)) {
      const counts = usesIn(edit.declaration.module);
      counts.set(name, (counts.get(name) ?? 0) - 1);
    }
  return edits.map((edit) => {
    const unused = [...new Set(removedBy(edit))].filter(
      (name) => usesIn(edit.declaration.module).get(name) === 0,
    );
    const summary = [
      edit.proposal.summary,
      ...unused.map((name) => `Nothing uses \`var.${name}\` any more.`),
    ].join(" ");
    return { ...edit, proposal: { ...edit.proposal, summary } };
  });
}
