/** Rewrites nested blocks, static or dynamic, as one attribute. */
import {
  applySplices,
  entry,
  type HclFile,
  type Holder,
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
import type { Field, Fields } from "../evidence/fields.js";
import { shifted } from "./diff.js";
import { allSplices } from "./move.js";

/** Rewrites uses of a dynamic block's iterator for a `for` expression: `set.value.name` becomes `set.name`, and `set.key` becomes `set_key`. */
function withVariables(content: string, iterator: string): { names: string; text: string } | undefined {
  const [file, key] = [parseHcl(`x=${content}\n`, "content.tf"), `${iterator}_key`];
  const isRebound = new RegExp(`\\bfor\\s+(\\w+\\s*,\\s*)?${iterator}\\b|\\b${key}\\b`).test(content);
  if (file.hasError || isRebound) return undefined;
  const found = file.node
    .descendantsOfType("variable_expr")
    .filter((node) => textAt(file, { start: node.startIndex, end: node.endIndex }) === iterator);
  const splices = allSplices(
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

/** The text of a range of the file, with splices applied that lie within it. */
function spliced(file: HclFile, range: Range, splices: readonly Splice[]): string {
  return applySplices(textAt(file, range), shifted(splices, -range.start));
}

/** A block's body as an object in HCL's native syntax. Its comments stay. */
function asObject(
  file: HclFile,
  holder: Holder,
  fields: Fields | undefined,
  isComplete: boolean,
): string | undefined {
  const names = [...new Set(holder.members.map(({ name }) => name))];
  // An attribute with a plain object type needs every member, so those that the block leaves out are written as null.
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
  const splices = allSplices(
    names.map((name) => toAttribute(file, membersAt(holder, [name]), fields?.get(name))),
  );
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
        // The `content` block was indented one level deeper than the object is. Lines of a heredoc must not move.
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

/** `emptyIsNull` writes null in place of an empty list, for a provider that tells the two apart. */
export function toAttribute(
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
    // JSON writes blocks and attributes alike, except that a single block may be written with or without a list around it.
    const [only] = first.holders;
    const wantsList = field.type.kind !== "object";
    const { start, end, kind } = first.value;
    if (wantsList === (kind === "tuple")) return [];
    return only && first.holders.length === 1
      ? [{ start, end, text: wantsList ? `[${textAt(file, only)}]` : textAt(file, only) }]
      : undefined;
  }
  // Several dynamic blocks in JSON share one `dynamic` key, and an attribute cannot be written under that key.
  if (file.isJson && first.form === "dynamic" && !textAt(file, first).startsWith('"dynamic"'))
    return undefined;
  return [
    { start: first.start, end: first.end, text: entry(file, first.name, inSyntax(file, value)) },
    ...removals(file, others),
  ];
}
