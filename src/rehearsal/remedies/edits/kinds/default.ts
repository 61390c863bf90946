/** A default that has changed is written out as it was, such as `encrypted = false`. */
import { unknown, type Value } from "../../../../cty/index.js";
import {
  addition,
  entry,
  type Holder,
  holdersAt,
  inSyntax,
  membersAt,
  nativeText,
  operand,
} from "../../../../hcl/index.js";
import type { Candidate, Writer } from "../candidate.js";
import { comparable, isZero } from "../evidence/compare.js";
import { dotted, type FieldPath, fieldAt } from "../evidence/fields.js";
import type { ConfigChange, Probe } from "../evidence/probe.js";
import { objectsAt, setAt, valuesAt } from "../evidence/values.js";
import type { RecordedInstance } from "../source/declarations.js";
import { isAllLiteral, literalText } from "../source/literal.js";
import { allSplices, lastArgument, moveArgument } from "../source/move.js";

/** The paths of the arguments that are not literals, and so may differ under other variables. */
function varying(probe: Probe, holder: Holder, scope: FieldPath = []): FieldPath[] {
  return holder.members.flatMap((one) => {
    const path = [...scope, one.name];
    if (!fieldAt(probe.before, path) || isAllLiteral(probe.declaration.file, [one])) return [];
    return one.holders.length > 0 && fieldAt(probe.before, path)?.inner
      ? one.holders.flatMap((inner) => varying(probe, inner, path))
      : [path];
  });
}

/** Whether the old release plans this value for a new object even when every argument that may vary is unknown. */
async function wasTheDefault(
  probe: Probe,
  instance: RecordedInstance,
  path: FieldPath,
  value: Value,
): Promise<boolean> {
  const old = fieldAt(probe.before, path);
  if (instance.mode === "data") return Boolean(old && !old.computed);
  const config = varying(probe, probe.declaration.holder).reduce(
    (blanked, other) =>
      setAt(blanked, other, (held) => (fieldAt(probe.before, other)?.form === "block" ? held : unknown)),
    instance.config,
  );
  const created = await probe.oldResult(instance, config);
  if (!created) return false;
  const given = valuesAt(config, path);
  const planned = valuesAt(old ? created : ((await probe.upgraded(instance, created)) ?? null), path).filter(
    (one) => one === null || !given.some((other) => comparable(other) === comparable(one)),
  );
  // Where the old release had no default, the legacy plugin SDK used the zero of the type.
  return (
    planned.length > 0 &&
    planned.every(
      (one) => comparable(one) === comparable(value) || (Boolean(old) && one === null && isZero(value)),
    )
  );
}

const ZEROS: Readonly<Record<string, Value>> = { bool: false, number: 0, string: "" };

/** The candidate for a path that the code leaves unset or null, and at which the new release plans a change. */
export async function defaults(
  probe: Probe,
  path: FieldPath,
  changes: readonly ConfigChange[],
): Promise<Candidate[]> {
  const { instances, holder, unit, mode } = probe.declaration;
  const field = fieldAt(probe.after, path);
  if (!field?.settable || field.inner || holdersAt(holder, path.slice(0, -1)).length === 0) return [];
  const edited = (instance: RecordedInstance): Value =>
    changes.reduce((config, change) => change(config, instance), instance.config);
  const unset = instances.filter(
    (one) => valuesAt(edited(one), path).includes(null) && (mode === "data" || one.prior.state !== null),
  );
  const values: Value[] = [];
  for (const instance of unset) {
    const held = mode === "data" ? instance.result : await probe.newState(instance, changes);
    const given = valuesAt(edited(instance), path).map(comparable);
    for (const value of valuesAt(held, path))
      if (!given.includes(comparable(value)) || value === null)
        values.push(value ?? ZEROS[field.type.kind] ?? null);
  }
  const [[value = null], [example]] = [
    values,
    unset.filter((one) => objectsAt(one.config, path.slice(0, -1)).length > 0),
  ];
  if (value === null || !example) return [];
  const name = path.at(-1) ?? "";
  const isWritten =
    instances.some((one) => valuesAt(edited(one), path).some((held) => held !== null)) ||
    membersAt(holder, path).length > 0;
  const isEverywhere = holdersAt(holder, path.slice(0, -1)).every((one) => membersAt(one, [name]).length > 0);
  const add: Writer = (file, body) =>
    allSplices(
      holdersAt(body, path.slice(0, -1)).map((one) =>
        membersAt(one, [name]).length > 0
          ? []
          : addition(file, one, () => entry(file, name, literalText(file, value)), lastArgument(one)),
      ),
    );
  const fallBack = moveArgument(probe.after, path, path, (file, written) => {
    const native = nativeText(file, written);
    return (
      native &&
      inSyntax(file, `${operand(native)} == null ? ${literalText({ isJson: false }, value)} : ${native}`)
    );
  });
  // The argument is written, but is null in some instance. Giving it a fallback is only ever a suggestion.
  const isExpression = isWritten && isEverywhere;
  return [
    {
      kind: "default",
      path,
      target: path,
      summary: `\`${dotted(path)}\` is written out, to keep the value that it has.`,
      evidence: fieldAt(probe.before, path)
        ? `this is what ${unit.before.version} gives where \`${dotted(path)}\` is not set, and ${unit.after.version} ${field.required ? "requires a value" : "has another default"}`
        : `\`${dotted(path)}\` is new, and this is what ${unit.after.version} makes of every object that ${unit.before.version} created`,
      literal: {
        values,
        standsFor: isExpression ? "expression" : "unset",
        isConstant: await wasTheDefault(probe, example, path, value),
      },
      change: (config) => setAt(config, path, (held) => held ?? value),
      write: isExpression
        ? fallBack
        : (file, body) => {
            const added = add(file, body);
            return added?.length ? added : undefined;
          },
    },
  ];
}
