/** Finds the written arguments that the new release does not take, by its schema and by asking it to validate. */
import { memoize } from "../../../base/index.js";
import { describeType } from "../../../cty/index.js";
import { type Holder, membersAt } from "../../../hcl/index.js";
import { depthOf, dotted, type Fields, fieldAt, type Names, startsWith } from "./evidence/fields.js";
import { cited } from "./evidence/names.js";
import type { Trial } from "./evidence/trial.js";
import { converted, isAbsent, valuesAt, without } from "./evidence/values.js";
import { hasChangedShape } from "./kinds/shape.js";

export interface Break {
  readonly path: Names;
  /** As a clause. */
  readonly reason: string;
  /** Whether only its form has to change. */
  readonly isShape?: boolean;
}

/** The provider's arguments that are written in a holder, outer ones first. */
export function writtenPaths(fields: Fields | undefined, holders: readonly Holder[]): Names[] {
  const members = holders.flatMap((holder) => holder.members);
  return [...new Set(members.map(({ name }) => name))].flatMap((name) => {
    const field = fields?.get(name);
    const inner = members.flatMap((one) => (one.name === name ? one.holders : []));
    return field
      ? [
          [name],
          ...writtenPaths(field.type.kind === "map" ? undefined : field.inner, inner).map((rest) => [
            name,
            ...rest,
          ]),
        ]
      : [];
  });
}

const hasNested: (fields: Fields) => boolean = memoize((fields: Fields) =>
  [...fields.values()].some(
    ({ form, inner }) => form === "nested" || (form === "block" && inner && hasNested(inner)),
  ),
);

function bySchema({ declaration, before, after }: Trial, path: Names): Break | undefined {
  const { file, holder, instances, unit } = declaration;
  const [old, field] = [fieldAt(before, path), fieldAt(after, path)];
  const [name, { version }] = [`\`${dotted(path)}\``, unit.after];
  if (!old) return undefined;
  if (!field) return { path, reason: `${version} has no ${name}` };
  if (!field.settable) return { path, reason: `${name} is read-only in ${version}` };
  const members = membersAt(holder, path);
  if (members.some((one) => hasChangedShape(file, one, old, field, !hasNested(after))))
    return {
      path,
      reason: `${version} takes ${name} as ${field.form === "block" ? "a block" : "an attribute"}`,
      isShape: true,
    };
  if (old.inner && field.inner) return undefined;
  const fits = instances.every(({ config }) =>
    valuesAt(config, path).every((value) => converted(field.type, value) !== undefined),
  );
  const isAlike =
    field.type.kind === "dynamic" ||
    old.type.kind === "dynamic" ||
    (depthOf(old.type) === depthOf(field.type) && old.form !== "block");
  return fits && isAlike
    ? undefined
    : { path, reason: `${version} takes ${name} as a ${describeType(field.type)}` };
}

/** Inner arguments come before their block where only its form changes, since that is written last. */
export async function breaksOf(trial: Trial): Promise<Break[]> {
  const { holder, instances, unit } = trial.declaration;
  const written = writtenPaths(trial.before, [holder]);
  const breaks: Break[] = [];
  const isCovered = (path: Names, isShape = false): boolean =>
    breaks.some((one) => startsWith(path, one.path) && (isShape || !one.isShape));
  for (const path of written) {
    const found = bySchema(trial, path);
    if (found && !isCovered(path, found.isShape)) breaks.push(found);
  }
  const errors = async (...more: Names[]): Promise<{ path: Names; error?: string }[]> =>
    (
      await trial.problems(
        [...breaks.flatMap((one) => (one.isShape ? [] : [one.path])), ...more].map(without),
      )
    ).filter(({ error }) => error);
  // An argument is refused if an error names it, and goes when the argument does.
  let left = await errors();
  for (const path of written.toReversed()) {
    const isSet = instances.some(({ config }) => !valuesAt(config, path).every(isAbsent));
    const named = left.find(
      (one) =>
        dotted(one.path) === dotted(path) ||
        (one.path.length === 0 && one.error?.split(/\W+/).includes(path.at(-1) ?? "")),
    );
    if (!named || !isSet || isCovered(path)) continue;
    const rest = await errors(path);
    if (rest.some(({ error }) => error === named.error) && !fieldAt(trial.after, path)?.required) continue;
    breaks.push({
      path,
      reason: `${unit.after.version} refuses \`${dotted(path)}\`: ${cited(named.error ?? "")}`,
    });
    left = rest;
  }
  return breaks.sort((a, b) => Number(a.isShape ?? false) - Number(b.isShape ?? false));
}
