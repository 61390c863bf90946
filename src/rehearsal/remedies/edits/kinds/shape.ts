/** A block becomes an attribute, or the reverse: `dynamic "set" { … }` becomes `set = [for … ]`. */
import { type HclFile, holdersAt, type Member, membersAt, textAt } from "../../../../hcl/index.js";
import type { BrokenArgument, Candidate } from "../candidate.js";
import { dotted, type Field, fieldAt } from "../evidence/fields.js";
import { linkTo } from "../evidence/links.js";
import { setAt } from "../evidence/values.js";
import { allSplices } from "../source/move.js";
import { toAttribute } from "../source/to-attribute.js";
import { toBlocks } from "../source/to-blocks.js";

/** Whether a block is written where the new release wants an attribute, or the reverse. `takesBlocks`: the type has no nested attribute. */
export function hasChangedShape(
  file: HclFile,
  member: Member,
  old: Field,
  field: Field,
  takesBlocks: boolean,
): boolean {
  if (!field.inner) return false;
  if (file.isJson && member.form === "attribute") {
    const isList = member.value.kind === "tuple";
    if (old.form !== "block") return field.form === "block" && member.holders.length === 0;
    return (
      field.form !== "block" &&
      (isList === (field.type.kind === "object") || textAt(file, member).includes('"dynamic"'))
    );
  }
  if (member.form === "attribute") return field.form === "block";
  // The engines still accept blocks for an attribute that is a plain list of objects, but only in a type with no nested attribute.
  return (
    field.form !== "block" && !(takesBlocks && field.form === "plain" && /^(list|set)$/.test(field.type.kind))
  );
}

/** The candidates, simplest first. A dynamic block with no elements can become either an empty list or null. */
export function shapes({ probe, path, field: old, members }: BrokenArgument): Candidate[] {
  const field = fieldAt(probe.after, path);
  if (!field) return [];
  const { version } = probe.declaration.unit.after;
  const isBlock = field.form === "block";
  const mayBeEmpty =
    !isBlock && field.type.kind !== "object" && members.every(({ form }) => form === "dynamic");
  const says = `${version} has \`${dotted(path)}\` as ${isBlock ? "a block" : "an attribute"}`;
  return (mayBeEmpty ? [false, true] : [false]).map((emptyIsNull) => ({
    kind: "shape",
    path,
    target: path,
    summary: `\`${dotted(path)}\` becomes ${isBlock ? "a block" : "an attribute"}.`,
    evidence: `${says}, and every expression in it is kept`,
    link: linkTo(path, "name", says),
    namesAgree: true,
    change: (config) => (mayBeEmpty && !emptyIsNull ? setAt(config, path, (held) => held ?? []) : config),
    write: (file, body) =>
      allSplices(
        holdersAt(body, path.slice(0, -1)).map((holder) => {
          const written = membersAt(holder, path.slice(-1));
          return isBlock
            ? allSplices(written.map((one) => toBlocks(file, one, old, field)))
            : toAttribute(file, written, field, emptyIsNull);
        }),
      ),
  }));
}
