/** Finds the written arguments that the new release does not take, by its schema and by asking it to validate. */
import { memoize } from "../../../../base/index.js";
import { describeType } from "../../../../cty/index.js";
import { type Holder, membersAt } from "../../../../hcl/index.js";
import { isAbsent } from "../evidence/compare.js";
import { depthOf, dotted, type FieldPath, type Fields, fieldAt, startsWith } from "../evidence/fields.js";
import { converted } from "../evidence/fit.js";
import { quoteMessage } from "../evidence/names.js";
import type { Probe } from "../evidence/probe.js";
import { valuesAt, without } from "../evidence/values.js";
import { hasChangedShape } from "../kinds/shape.js";

export interface Incompatibility {
  readonly path: FieldPath;
  /** What is wrong, as a clause. */
  readonly reason: string;
  /** Whether it only has to change between a block and an attribute. */
  readonly isShape?: boolean;
}

/** The paths of the schema that are written in these blocks, outer ones first. */
export function writtenPaths(fields: Fields | undefined, holders: readonly Holder[]): FieldPath[] {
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

function bySchema({ declaration, before, after }: Probe, path: FieldPath): Incompatibility | undefined {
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

/** Changes of shape come last in the result, so that the arguments within a block are edited before the block is rewritten. */
export async function findIncompatibilities(probe: Probe): Promise<Incompatibility[]> {
  const { holder, instances, unit } = probe.declaration;
  const written = writtenPaths(probe.before, [holder]);
  const found: Incompatibility[] = [];
  const isCovered = (path: FieldPath, isShape = false): boolean =>
    found.some((one) => startsWith(path, one.path) && (isShape || !one.isShape));
  for (const path of written) {
    const one = bySchema(probe, path);
    if (one && !isCovered(path, one.isShape)) found.push(one);
  }
  const errors = async (...more: FieldPath[]): Promise<{ path: FieldPath; error?: string }[]> =>
    (
      await probe.problems([...found.flatMap((one) => (one.isShape ? [] : [one.path])), ...more].map(without))
    ).filter(({ error }) => error);
  // The schema may still have an argument that validation refuses. It counts if an error names it, and disappears without it.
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
    if (rest.some(({ error }) => error === named.error) && !fieldAt(probe.after, path)?.required) continue;
    found.push({
      path,
      reason: `${unit.after.version} refuses \`${dotted(path)}\`: ${quoteMessage(named.error ?? "")}`,
    });
    left = rest;
  }
  return found.sort((a, b) => Number(a.isShape ?? false) - Number(b.isShape ?? false));
}
