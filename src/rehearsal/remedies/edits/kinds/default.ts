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
import { dotted, fieldAt, type Names } from "../evidence/fields.js";
import type { Change, Trial } from "../evidence/trial.js";
import { gist, isZero, objectsAt, setAt, valuesAt } from "../evidence/values.js";
import type { Proposal, Writer } from "../proposal.js";
import type { Observed } from "../source/declarations.js";
import { literalText } from "../source/literal.js";
import { allOf, isAllLiteral, lastArgument, moving } from "../source/move.js";

/** The paths of the arguments that may vary with the variables. */
function varying(trial: Trial, holder: Holder, scope: Names = []): Names[] {
  return holder.members.flatMap((one) => {
    const path = [...scope, one.name];
    if (!fieldAt(trial.before, path) || isAllLiteral(trial.declaration.file, [one])) return [];
    return one.holders.length > 0 && fieldAt(trial.before, path)?.inner
      ? one.holders.flatMap((inner) => varying(trial, inner, path))
      : [path];
  });
}

/** Whether the old release gives this value to a new object whatever its other arguments are. */
async function wasTheDefault(trial: Trial, instance: Observed, path: Names, value: Value): Promise<boolean> {
  const old = fieldAt(trial.before, path);
  if (instance.mode === "data") return Boolean(old && !old.computed);
  const config = varying(trial, trial.declaration.holder).reduce(
    (blanked, other) =>
      setAt(blanked, other, (held) => (fieldAt(trial.before, other)?.form === "block" ? held : unknown)),
    instance.config,
  );
  const created = await trial.oldResult(instance, config);
  if (!created) return false;
  const given = valuesAt(config, path);
  const planned = valuesAt(old ? created : ((await trial.upgraded(instance, created)) ?? null), path).filter(
    (one) => one === null || !given.some((other) => gist(other) === gist(one)),
  );
  // Where the old release had no default, the legacy SDK sent the type's zero.
  return (
    planned.length > 0 &&
    planned.every((one) => gist(one) === gist(value) || (Boolean(old) && one === null && isZero(value)))
  );
}

const ZEROS: Readonly<Record<string, Value>> = { bool: false, number: 0, string: "" };

/** For a path at which the new release plans another value than the object has, and which the user has not set. */
export async function defaults(trial: Trial, path: Names, changes: readonly Change[]): Promise<Proposal[]> {
  const { instances, holder, unit, mode } = trial.declaration;
  const field = fieldAt(trial.after, path);
  if (!field?.settable || field.inner || holdersAt(holder, path.slice(0, -1)).length === 0) return [];
  const edited = (instance: Observed): Value =>
    changes.reduce((config, change) => change(config, instance), instance.config);
  const unset = instances.filter(
    (one) => valuesAt(edited(one), path).includes(null) && (mode === "data" || one.prior.state !== null),
  );
  const values: Value[] = [];
  for (const instance of unset) {
    const held = mode === "data" ? instance.result : await trial.view(instance, changes);
    const given = valuesAt(edited(instance), path).map(gist);
    for (const value of valuesAt(held, path))
      if (!given.includes(gist(value)) || value === null)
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
    allOf(
      holdersAt(body, path.slice(0, -1)).map((one) =>
        membersAt(one, [name]).length > 0
          ? []
          : addition(file, one, () => entry(file, name, literalText(file, value)), lastArgument(one)),
      ),
    );
  const fallBack = moving(trial.after, path, path, (file, written) => {
    const native = nativeText(file, written);
    return (
      native &&
      inSyntax(file, `${operand(native)} == null ? ${literalText({ isJson: false }, value)} : ${native}`)
    );
  });
  const isExpression = isWritten && isEverywhere;
  return [
    {
      kind: "default",
      path,
      target: path,
      summary: `\`${dotted(path)}\` is written out, to keep the value that it has.`,
      evidence: fieldAt(trial.before, path)
        ? `this is what ${unit.before.version} gives where \`${dotted(path)}\` is not set, and ${unit.after.version} ${field.required ? "requires a value" : "has another default"}`
        : `\`${dotted(path)}\` is new, and this is what ${unit.after.version} makes of every object that ${unit.before.version} created`,
      literal: {
        values,
        standsFor: isExpression ? "expression" : "unset",
        isConstant: await wasTheDefault(trial, example, path, value),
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
