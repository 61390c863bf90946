/** A block becomes an attribute, or the reverse: `dynamic "set" { … }` becomes `set = [for … ]`. */
import {
  applySplices,
  entry,
  type HclFile,
  type Holder,
  holdersAt,
  indentAt,
  indentUnit,
  inSyntax,
  type Member,
  membersAt,
  nativeText,
  operand,
  parseHcl,
  type Range,
  removals,
  type Splice,
  textAt,
} from "../../../../hcl/index.js";
import { dotted, type Field, type Fields, fieldAt } from "../evidence/fields.js";
import { setAt } from "../evidence/values.js";
import type { Broken, Proposal } from "../proposal.js";
import { allOf } from "../source/move.js";

/** A dynamic block's iterator as the variables of a `for`: `set.value.name` becomes `set.name`, and `set.key` `set_key`. */
function withVariables(content: string, iterator: string): { names: string; text: string } | undefined {
  const [file, key] = [parseHcl(`x=${content}\n`, "content.tf"), `${iterator}_key`];
  const isRebound = new RegExp(`\\bfor\\s+(\\w+\\s*,\\s*)?${iterator}\\b|\\b${key}\\b`).test(content);
  if (file.hasError || isRebound) return undefined;
  const found = file.node
    .descendantsOfType("variable_expr")
    .filter((node) => textAt(file, { start: node.startIndex, end: node.endIndex }) === iterator);
  const splices = allOf(
    found.map(({ startIndex, endIndex }) => {
      const rest = file.text.slice(endIndex);
      const [step, part] = /^(?:\.|\[")(key|value)\b(?:"\])?/.exec(rest) ?? [];
      if (!step) return /^\s*=(?!=)/.test(rest) ? [] : undefined;
      return [
        { start: startIndex - 2, end: endIndex - 2 + step.length, text: part === "key" ? key : iterator },
      ];
    }),
  );
  return (
    splices && {
      names: splices.some(({ text }) => text === key) ? `${key}, ${iterator}` : iterator,
      text: applySplices(content, splices),
    }
  );
}

function spliced(file: HclFile, range: Range, splices: readonly Splice[]): string {
  return applySplices(
    textAt(file, range),
    splices.map((one) => ({ ...one, start: one.start - range.start, end: one.end - range.start })),
  );
}

/** A block's body as an object in HCL's own syntax. Its comments stay. */
function asObject(
  file: HclFile,
  holder: Holder,
  fields: Fields | undefined,
  isComplete: boolean,
): string | undefined {
  const names = [...new Set(holder.members.map(({ name }) => name))];
  // An attribute of a plain object type has no optional members.
  const absent = isComplete
    ? [...(fields?.keys() ?? [])].filter((name) => !names.includes(name)).map((name) => `${name} = null`)
    : [];
  if (file.isJson) {
    const members = names.map((name) => {
      const [first] = membersAt(holder, [name]);
      const field = fields?.get(name);
      const value =
        field?.inner && first?.holders.length
          ? asValue(file, membersAt(holder, [name]), field)
          : first?.form === "attribute" && nativeText(file, first.value);
      return value ? `${name} = ${value}` : undefined;
    });
    return members.includes(undefined) ? undefined : `{ ${[...members, ...absent].join(", ")} }`;
  }
  const splices = allOf(names.map((name) => toAttribute(file, membersAt(holder, [name]), fields?.get(name))));
  const text = splices && spliced(file, holder, splices);
  if (!text || absent.length === 0) return text;
  const indent = indentAt(file, holder.start);
  return text.replace(
    /\s*\}$/,
    `${absent.map((line) => `\n${indent}${indentUnit(file)}${line}`).join("")}\n${indent}}`,
  );
}

/** All the blocks of one name as one expression. */
function asValue(
  file: HclFile,
  members: readonly Member[],
  { inner, type, form }: Field,
  emptyIsNull = false,
): string | undefined {
  const indent = indentAt(file, members[0]?.start ?? 0);
  const parts: (string[] | string)[] = [];
  for (const member of members)
    for (const holder of member.holders) {
      const object = asObject(file, holder, inner, form === "plain");
      if (object === undefined || (member.form === "block" && member.labels.length > 0)) return undefined;
      const last = parts.at(-1);
      if (member.form !== "dynamic") Array.isArray(last) ? last.push(object) : parts.push([object]);
      else {
        const [each, loop] = [
          nativeText(file, member.forEach),
          withVariables(object, member.iterator ?? member.name),
        ];
        if (!each || !loop) return undefined;
        // The content lay one level deeper than the object does.
        const text = loop.text.includes("<<")
          ? loop.text
          : loop.text.replaceAll(`\n${indent}${indentUnit(file)}`, `\n${indent}`);
        parts.push(`[for ${loop.names} in ${/^[[{]/.test(each) ? each : operand(each)} : ${text}]`);
      }
    }
  const [first, second] = parts;
  if (type.kind === "object" && !second && Array.isArray(first) && first.length === 1) return first[0];
  const lists = parts.map((part) => (Array.isArray(part) ? `[${part.join(", ")}]` : part));
  const list = second ? `concat(${lists.join(", ")})` : lists[0];
  if (type.kind === "object") return `one(${list})`;
  return emptyIsNull && !parts.some(Array.isArray) ? `try(coalescelist(${list}), null)` : list;
}

function toAttribute(
  file: HclFile,
  members: readonly Member[],
  field: Field | undefined,
  emptyIsNull = false,
): Splice[] | undefined {
  const [first, ...others] = members;
  if (!first || (first.form === "attribute" && !file.isJson)) return [];
  if (!field?.inner || field.type.kind === "map") return undefined;
  const value = asValue(file, members, field, emptyIsNull);
  if (value === undefined) return undefined;
  if (
    file.isJson &&
    first.form === "attribute" &&
    others.length === 0 &&
    !textAt(file, first).includes('"dynamic"')
  ) {
    // JSON writes both alike, but a block may leave out the list or have one too many.
    const [only] = first.holders;
    const wantsList = field.type.kind !== "object";
    const { start, end, kind } = first.value;
    if (wantsList === (kind === "tuple")) return [];
    return only && first.holders.length === 1
      ? [{ start, end, text: wantsList ? `[${textAt(file, only)}]` : textAt(file, only) }]
      : undefined;
  }
  // One of several dynamic blocks in JSON lies under their common key, where an attribute cannot.
  if (file.isJson && first.form === "dynamic" && !textAt(file, first).startsWith('"dynamic"'))
    return undefined;
  return [
    { start: first.start, end: first.end, text: entry(file, first.name, inSyntax(file, value)) },
    ...removals(file, others),
  ];
}

/** A dynamic block that takes each argument from the members of an expression. */
function repeated(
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
      ? repeated(file, inner, was, held, value, two)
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

function toBlocks(file: HclFile, member: Member, old: Field, field: Field): Splice[] | undefined {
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
      ? [{ start, end, text: repeated(file, name, old, field, each, indent) }]
      : undefined;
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

/** Whether what is written has the wrong form for the new release. */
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
  // The engines let a plain list of objects be written as blocks, in a schema that has no nested attribute.
  return (
    field.form !== "block" && !(takesBlocks && field.form === "plain" && /^(list|set)$/.test(field.type.kind))
  );
}

/** The ways to write it, the plainest first. */
export function shapes({ trial, path, field: old, members }: Broken): Proposal[] {
  const field = fieldAt(trial.after, path);
  if (!field) return [];
  const { version } = trial.declaration.unit.after;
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
    link: { by: "name", target: path, named: path, says },
    isPlain: true,
    change: (config) => (mayBeEmpty && !emptyIsNull ? setAt(config, path, (held) => held ?? []) : config),
    write: (file, body) =>
      allOf(
        holdersAt(body, path.slice(0, -1)).map((holder) => {
          const written = membersAt(holder, path.slice(-1));
          return isBlock
            ? allOf(written.map((one) => toBlocks(file, one, old, field)))
            : toAttribute(file, written, field, emptyIsNull);
        }),
      ),
  }));
}
