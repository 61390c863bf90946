/** The successor takes another value: `vpc = true` becomes `domain = "vpc"`, or `x.g.name` becomes `x.g.arn`. */
import { attributeOf, type Value } from "../../../../cty/index.js";
import { textAt } from "../../../../hcl/index.js";
import { dotted, type Field, fieldAt, fieldsOf } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import {
  gist,
  gistOfAll,
  isAbsent,
  isZero,
  move,
  put,
  sample,
  valuesAt,
  without,
} from "../evidence/values.js";
import type { Broken, Proposal } from "../proposal.js";
import { type Observed, schemaFor } from "../source/declarations.js";
import { literalText } from "../source/literal.js";
import { isAllLiteral, moving } from "../source/move.js";

/** What an instance has in the old argument, and what the new release reads in the successor. */
interface Pair {
  readonly instance: Observed;
  readonly old: Value;
  readonly wanted: Value;
}

/** Other attributes of the resource that the argument refers to, which hold what the successor needs. */
function otherAttributes(
  { trial, members, uses }: Broken,
  pairs: readonly Pair[],
): { from: string; to: string }[] {
  const { file } = trial.declaration;
  const [member, second] = members;
  if (member?.form !== "attribute" || second) return [];
  const { start, end } = member.value;
  const use = uses.find(
    (one) =>
      one.file === file &&
      one.nameAt.start > start &&
      one.path.length === 1 &&
      /^\}?"?$/.test(file.text.slice(one.nameAt.end, end)),
  );
  // Only a plain traversal: in anything else, the attribute is not the whole value.
  const plain = textAt(file, member.value)
    .replace(/^"\$\{(.*)\}"$/, "$1")
    .replace(/\[[^[\]]*\]/g, "");
  if (!use || use.isShared || !/^[\w.-]+$/.test(plain)) return [];
  const [from = ""] = use.path;
  const { schemas, mode, type, instances } = use.target;
  const kept = schemaFor(schemas.after, mode, type);
  const stateOf = (one: Observed): Value => one.prior.state ?? one.result;
  const holds = (name: string): boolean =>
    pairs.every(({ instance, old, wanted }) =>
      instances.some(
        (one) =>
          one.unit === instance.unit &&
          gist(attributeOf(stateOf(one), from)) === gist(old) &&
          gist(attributeOf(stateOf(one), name)) === gist(wanted),
      ),
    );
  return [...(kept ? fieldsOf(kept.block).keys() : [])]
    .filter((name) => name !== from && holds(name))
    .map((to) => ({ from, to }));
}

export async function successors(broken: Broken, link: Link): Promise<Proposal[]> {
  const { trial, path, field, members, changes } = broken;
  const { declaration } = trial;
  const { target } = link;
  if (field.inner || fieldAt(trial.after, target)?.inner || declaration.mode !== "resource") return [];
  if (link.by === "value" || link.by === "conflict" || link.named !== target) return [];
  const pairs: Pair[] = [];
  for (const instance of declaration.instances) {
    const [old = null, ...others] = valuesAt(instance.config, path);
    if (isAbsent(old) || trial.pending(instance).has(path[0] ?? "")) continue;
    if (others.some((other) => gist(other) !== gist(old))) return [];
    for (const wanted of valuesAt(await trial.view(instance, changes), target))
      pairs.push({ instance, old, wanted });
  }
  const [first] = pairs;
  if (!first || pairs.some(({ wanted }) => isAbsent(wanted) || wanted === "")) return [];
  const wanted = new Map(pairs.map((pair) => [pair.instance, pair.wanted]));
  const common = {
    kind: "successor",
    path,
    target,
    link,
    isConfirmed: true,
    needsSameText: true,
    change: (config: Value, instance: Observed) =>
      move(config, path, target, () => wanted.get(instance) ?? first.wanted),
  } as const;
  const { version } = declaration.unit.after;
  const attributes = otherAttributes(broken, pairs);
  if (attributes.length > 0)
    return attributes.map(({ from, to }) => ({
      ...common,
      summary: `\`${dotted(path)}\` becomes \`${dotted(target)}\`, and takes \`${to}\` in place of \`${from}\`.`,
      evidence: `${link.says}, and ${version} reads that resource's \`${to}\` there`,
      write: moving(trial.after, path, target, (file, value) =>
        textAt(file, value).replace(new RegExp(`${from}(?=\\W*$)`), to),
      ),
    }));
  const isLiteral = isAllLiteral(declaration.file, members);
  // A successor that is neither upgraded nor read back has its default, which says nothing of the old argument.
  const unset = valuesAt(await trial.newResult(first.instance, [...changes, without(path)]), target);
  const isDefault =
    typeof first.wanted === "boolean" || isZero(first.wanted) || gistOfAll(unset) === gist(first.wanted);
  return [
    {
      ...common,
      summary: `\`${dotted(path)}\` ${link.by === "name" ? "takes another value" : `becomes \`${dotted(target)}\`, with another value`}.`,
      evidence: `${link.says}, and ${version} reads this value there`,
      isConfirmed: link.by === "upgrader" || !isDefault,
      literal: {
        values: pairs.map((pair) => pair.wanted),
        standsFor: isLiteral ? "literal" : "expression",
        isConstant: await isConstant(broken, target, first),
      },
      write: moving(trial.after, path, target, (file) => literalText(file, first.wanted)),
    },
  ];
}

/** Whether the successor's value owes nothing to an argument that may vary. */
async function isConstant(
  { trial, path }: Broken,
  target: Link["target"],
  { instance, wanted }: Pair,
): Promise<boolean> {
  const { file, holder } = trial.declaration;
  const varying = holder.members.filter(
    (one) => one.name !== path[0] && trial.before.has(one.name) && !isAllLiteral(file, [one]),
  );
  const state = instance.prior.state;
  const upgradedTo = async (value: Value): Promise<string> =>
    gist(valuesAt((await trial.upgraded(instance, value)) ?? null, target)[0] ?? null);
  const asStored = await upgradedTo(state);
  for (const { name } of varying) {
    const held = attributeOf(state, name);
    if (typeof held === "string" && held.length > 2 && gist(wanted).includes(held)) return false;
    const field = trial.before.get(name);
    for (const which of field ? ([0, 1] as const) : []) {
      const moved = await upgradedTo(put(state, [name], sample(field as Field, which)));
      if (moved !== "" && moved !== asStored) return false;
    }
  }
  return true;
}
