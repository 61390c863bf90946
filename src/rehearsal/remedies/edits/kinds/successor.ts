/** The successor takes another value: `vpc = true` becomes `domain = "vpc"`, or `x.g.name` becomes `x.g.arn`. */
import { attributeOf, type Value } from "../../../../cty/index.js";
import { textAt } from "../../../../hcl/index.js";
import type { BrokenArgument, Candidate } from "../candidate.js";
import { comparable, comparableAll, isAbsent, isZero } from "../evidence/compare.js";
import { oldValueOf } from "../evidence/destination.js";
import { dotted, type Field, fieldAt, fieldsOf } from "../evidence/fields.js";
import { sampleValue } from "../evidence/fit.js";
import type { Link } from "../evidence/links.js";
import { move, put, valuesAt, without } from "../evidence/values.js";
import { type RecordedInstance, schemaFor } from "../source/declarations.js";
import { isAllLiteral, literalText } from "../source/literal.js";
import { moveArgument } from "../source/move.js";

/** What an instance has in the old argument, and what the new release reads in the successor. */
interface Pair {
  readonly instance: RecordedInstance;
  readonly old: Value;
  readonly wanted: Value;
}

/** If the argument is a reference such as `x.g.name`, the other attributes of `x.g` that hold what the successor needs. */
function otherAttributes(
  { probe, members, references }: BrokenArgument,
  pairs: readonly Pair[],
): { from: string; to: string }[] {
  const { file } = probe.declaration;
  const [member, second] = members;
  if (member?.form !== "attribute" || second) return [];
  const { start, end } = member.value;
  const reference = references.find(
    (one) =>
      one.nameAt.start > start &&
      one.nameAt.end <= end &&
      one.path.length === 1 &&
      /^\}?"?$/.test(file.text.slice(one.nameAt.end, end)),
  );
  // The expression must be the reference and nothing more, or the attribute would be only a part of the value.
  const plain = textAt(file, member.value)
    .replace(/^"\$\{(.*)\}"$/, "$1")
    .replace(/\[[^[\]]*\]/g, "");
  if (!reference || reference.isShared || !/^[\w.-]+$/.test(plain)) return [];
  const [from = ""] = reference.path;
  const { schemas, mode, type, instances } = reference.target;
  const kept = schemaFor(schemas.after, mode, type);

  const holds = (name: string): boolean =>
    pairs.every(({ instance, old, wanted }) =>
      instances.some(
        (one) =>
          one.unit === instance.unit &&
          comparable(attributeOf(oldValueOf(one), from)) === comparable(old) &&
          comparable(attributeOf(oldValueOf(one), name)) === comparable(wanted),
      ),
    );
  return [...(kept ? fieldsOf(kept.block).keys() : [])]
    .filter((name) => name !== from && holds(name))
    .map((to) => ({ from, to }));
}

export async function successors(broken: BrokenArgument, link: Link): Promise<Candidate[]> {
  const { probe, path, field, members, changes } = broken;
  const { declaration } = probe;
  const { target } = link;
  if (field.inner || fieldAt(probe.after, target)?.inner || declaration.mode !== "resource") return [];
  if (link.by === "value" || link.by === "conflict" || link.named !== target) return [];
  const pairs: Pair[] = [];
  for (const instance of declaration.instances) {
    const [old = null, ...others] = valuesAt(instance.config, path);
    if (isAbsent(old) || probe.changedByBaseline(instance).has(path[0] ?? "")) continue;
    if (others.some((other) => comparable(other) !== comparable(old))) return [];
    for (const wanted of valuesAt(await probe.newState(instance, changes), target))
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
    change: (config: Value, instance: RecordedInstance) =>
      move(config, path, target, () => wanted.get(instance) ?? first.wanted),
  } as const;
  const { version } = declaration.unit.after;
  const attributes = otherAttributes(broken, pairs);
  if (attributes.length > 0)
    return attributes.map(({ from, to }) => ({
      ...common,
      summary: `\`${dotted(path)}\` becomes \`${dotted(target)}\`, and takes \`${to}\` in place of \`${from}\`.`,
      evidence: `${link.says}, and ${version} reads that resource's \`${to}\` there`,
      write: moveArgument(probe.after, path, target, (file, value) =>
        textAt(file, value).replace(new RegExp(`${from}(?=\\W*$)`), to),
      ),
    }));
  const isLiteral = isAllLiteral(declaration.file, members);
  // A successor that the upgrader does not fill and the provider does not read back has its default, which confirms nothing.
  const unset = valuesAt(await probe.newResult(first.instance, [...changes, without(path)]), target);
  const isDefault =
    typeof first.wanted === "boolean" ||
    isZero(first.wanted) ||
    comparableAll(unset) === comparable(first.wanted);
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
      write: moveArgument(probe.after, path, target, (file) => literalText(file, first.wanted)),
    },
  ];
}

/** Whether the successor's value is independent of the block's expressions: it contains none of their values, and the upgrader uses none. */
async function isConstant(
  { probe, path }: BrokenArgument,
  target: Link["target"],
  { instance, wanted }: Pair,
): Promise<boolean> {
  const { file, holder } = probe.declaration;
  const varying = holder.members.filter(
    (one) => one.name !== path[0] && probe.before.has(one.name) && !isAllLiteral(file, [one]),
  );
  const state = instance.prior.state;
  const upgradedTo = async (value: Value): Promise<string> =>
    comparable(valuesAt((await probe.upgraded(instance, value)) ?? null, target)[0] ?? null);
  const asStored = await upgradedTo(state);
  for (const { name } of varying) {
    const held = attributeOf(state, name);
    if (typeof held === "string" && held.length > 2 && comparable(wanted).includes(held)) return false;
    const field = probe.before.get(name);
    for (const which of field ? ([0, 1] as const) : []) {
      const moved = await upgradedTo(put(state, [name], sampleValue(field as Field, which)));
      if (moved !== "" && moved !== asStored) return false;
    }
  }
  return true;
}
