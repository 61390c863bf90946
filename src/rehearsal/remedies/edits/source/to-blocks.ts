/** Rewrites an attribute that holds objects as nested blocks. */
import {
  entry,
  type HclFile,
  indentAt,
  indentUnit,
  inSyntax,
  type Member,
  nativeText,
  operand,
  removals,
  type Splice,
  textAt,
} from "../../../../hcl/index.js";
import type { Field } from "../evidence/fields.js";

/** A dynamic block that takes each argument from the members of an expression. */
function dynamicBlock(
  file: HclFile,
  name: string,
  old: Field,
  field: Field,
  each: string,
  indent: string,
): string {
  const unit = indentUnit(file);
  const [one, two] = [indent + unit, indent + unit + unit];
  const members = [...(field.inner ?? [])].flatMap(([inner, held]) => {
    const was = old.inner?.get(inner);
    if (!was?.settable || !held.settable) return [];
    const value = held.required ? `${name}.value.${inner}` : `try(${name}.value.${inner}, null)`;
    return held.form === "block"
      ? dynamicBlock(file, inner, was, held, value, two)
      : entry(file, inner, inSyntax(file, value));
  });
  const forEach = entry(
    file,
    "for_each",
    inSyntax(file, `${operand(each)} == null ? [] : ${old.type.kind === "object" ? `[${each}]` : each}`),
  );
  if (file.isJson) return `"dynamic": { "${name}": { ${forEach}, "content": { ${members.join(", ")} } } }`;
  return `dynamic "${name}" {\n${one}${forEach}\n${one}content {\n${members.map((member) => `${two}${member}\n`).join("")}${one}}\n${indent}}`;
}

/** Objects that are spelt out become static blocks, and any other expression a dynamic block. */
export function toBlocks(file: HclFile, member: Member, old: Field, field: Field): Splice[] | undefined {
  if (member.form !== "attribute") return [];
  const { start, end, name, value, holders } = member;
  const indent = indentAt(file, start);
  const isSpeltOut =
    holders.length > 0 && holders.length === (value.kind === "tuple" ? value.items.length : 1);
  if (value.kind === "null" || (value.kind === "tuple" && value.items.length === 0))
    return removals(file, [member]);
  if (isSpeltOut && file.isJson) return [];
  const each = nativeText(file, value);
  if (!isSpeltOut)
    return each && old.inner
      ? [{ start, end, text: dynamicBlock(file, name, old, field, each, indent) }]
      : undefined;
  // A comment between the objects would be lost.
  if (/#|\/\/|\/\*/.test(textAt(file, value).replace(/"(?:[^"\\]|\\.)*"/g, ""))) return undefined;
  const inner = indent + indentUnit(file);
  const blocks = holders.map(({ members }) =>
    members.map((one) => {
      const [was, now] = [old.inner?.get(one.name), field.inner?.get(one.name)];
      if (!now || one.form !== "attribute") return undefined;
      if (now.form !== "block") return `${one.name} = ${textAt(file, one.value)}`;
      return was && toBlocks(file, one, was, now)?.[0]?.text;
    }),
  );
  if (blocks.flat().includes(undefined)) return undefined;
  const texts = blocks.map(
    (lines) => `${name} {\n${lines.map((line) => (line ? `${inner}${line}\n` : "")).join("")}${indent}}`,
  );
  return [{ start, end, text: texts.join(`\n\n${indent}`) }];
}
