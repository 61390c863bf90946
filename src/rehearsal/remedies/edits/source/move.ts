/** Writes an argument at another place of its declaration. */
import {
  addition,
  type Expression,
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
  removal,
  type Splice,
  textAt,
} from "../../../../hcl/index.js";
import type { Writer } from "../candidate.js";
import { type FieldPath, type Fields, fieldAt, sharedScope } from "../evidence/fields.js";
import { mayBeNull } from "./literal.js";

/** The new value's text in the file's syntax, given the old value. */
export type Rewrite = (file: HclFile, value: Expression) => string | undefined;

export const asWritten: Rewrite = textAt;

/** All the splices, or nothing if one place could not be written. */
export function allSplices(parts: readonly (readonly Splice[] | undefined)[]): Splice[] | undefined {
  return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

/** Writes `a { b = value }` for the path `a.b`. If the condition `unless` is given, the outermost block is left out when that is true. */
function nest(
  file: HclFile,
  fields: Fields | undefined,
  [name = "", ...rest]: FieldPath,
  value: string,
  indent: string,
  unless?: string,
): string {
  const field = fields?.get(name);
  if (rest.length === 0 || !field) return entry(file, name, value);
  const unit = indentUnit(file);
  const inner = (at: string): string => nest(file, field.inner, rest, value, at);
  if (field.form !== "block") {
    const object = field.type.kind === "object" ? `{ ${inner(indent)} }` : `[{ ${inner(indent)} }]`;
    return entry(file, name, unless ? `${unless} ? null : ${object}` : object);
  }
  if (!unless)
    return file.isJson
      ? `"${name}": { ${inner(indent)} }`
      : `${name} {\n${indent}${unit}${inner(indent + unit)}\n${indent}}`;
  const each = entry(file, "for_each", inSyntax(file, `${unless} ? [] : [1]`));
  if (file.isJson) return `"dynamic": { "${name}": { ${each}, "content": { ${inner(indent)} } } }`;
  const [one, two] = [indent + unit, indent + unit + unit];
  return `dynamic "${name}" {\n${one}${each}\n${one}content {\n${two}${inner(two)}\n${one}}\n${indent}}`;
}

/** If a dynamic block is one that `nest` wrote for an earlier edit, the condition under which it is left out. Another argument may join it. */
function conditionOf(file: HclFile, member: Member): string | undefined {
  if (member.form !== "dynamic") return undefined;
  const [, condition] = /^(.+ == null) \? \[\] : \[1\]$/s.exec(nativeText(file, member.forEach) ?? "") ?? [];
  const tested = (one: Member): boolean =>
    one.form === "attribute" &&
    Boolean(condition?.includes(`${operand(nativeText(file, one.value) ?? "?")} == null`));
  return member.holders.every(({ members }) => members.every(tested)) ? condition : undefined;
}

/** Moves an argument within one block. Undefined if the code has a form in which that is not safe. */
function moveWithin(
  file: HclFile,
  holder: Holder,
  fields: Fields | undefined,
  from: FieldPath,
  to: FieldPath,
  rewrite: Rewrite,
): Splice[] | undefined {
  const written = membersAt(holder, from);
  const [source] = written;
  if (!source) return [];
  if (membersAt(holder, to).length > 0 && from.join() !== to.join()) return undefined;
  const isInPlace = from.length === 1 && to.length === 1;
  const renamed = { ...source.nameAt, text: to[0] ?? "" };
  if (source.form !== "attribute")
    return isInPlace && rewrite === asWritten
      ? allSplices(written.map((one) => renamedBlock(file, one, renamed.text)))
      : undefined;
  const value = rewrite(file, source.value);
  if (value === undefined) return undefined;
  if (isInPlace) return [renamed, { start: source.value.start, end: source.value.end, text: value }];
  // An argument cannot leave a block that repeats, or whose iterator it may use.
  const around = from.slice(0, -1).map((_, index) => membersAt(holder, from.slice(0, index + 1)));
  if (around.some((all) => all.length > 1 || all[0]?.form === "dynamic" || all[0]?.holders.length !== 1))
    return undefined;
  // If the argument is all that a block holds and the new release lacks that block, the block is removed with it.
  const emptied = around.findLast(
    (_, index) =>
      around.slice(index).every(([one]) => one?.holders[0]?.members.length === 1) &&
      !fieldAt(fields, from.slice(0, index + 1)),
  );
  const gone = emptied?.[0] ?? source;

  const native = nativeText(file, source.value);
  const unless = mayBeNull(file, source.value) ? `${operand(native ?? "")} == null` : undefined;
  if (unless && native === undefined) return undefined;
  // Descend into the blocks on the way to the target that are written already.
  const extra: Splice[] = [];
  let [into, depth] = [holder, 0];
  for (; depth < to.length - 1; depth++) {
    const [existing, other] = membersAt(into, [to[depth] ?? ""]);
    if (!existing) break;
    const [inner, second] = existing.holders;
    if (other || second || !inner) return undefined;
    if (existing.form === "dynamic") {
      const condition = conditionOf(file, existing);
      if (!condition) return undefined;
      const text = inSyntax(file, unless ? `${condition} && ${unless} ? [] : [1]` : "[1]");
      extra.push({ start: existing.forEach.start, end: existing.forEach.end, text });
    }
    into = inner;
  }
  const within = depth === 0 ? fields : fieldAt(fields, to.slice(0, depth))?.inner;
  // JSON cannot put a condition around an object whose members are templates, so null would not stay null.
  const isInObject = depth < to.length - 1 && within?.get(to[depth] ?? "")?.form !== "block";
  if (unless && file.isJson && isInObject) return undefined;
  const make = (indent: string): string => nest(file, within, to.slice(depth), value, indent, unless);
  const [isBlock, isOneLine] = [make("").includes("\n"), !textAt(file, into).includes("\n")];
  // The new text takes the old argument's place where it can, so that the diff is small.
  if (into.members.includes(gone)) {
    if (isBlock && isOneLine) return undefined;
    if (!isBlock || into.members.at(-1) === gone)
      return [{ start: gone.start, end: gone.end, text: make(indentAt(file, gone.start)) }];
  }
  // An argument that leaves a block is written just before that block.
  const [outermost] = around[0] ?? [];
  if (outermost && into === holder && !isBlock && !isOneLine) {
    const [{ start }, indent] = [outermost, indentAt(file, outermost.start)];
    return [
      { start, end: start, text: `${make(indent)}${file.isJson ? "," : ""}\n${indent}` },
      removal(file, gone),
    ];
  }
  return [removal(file, gone), ...extra, ...addition(file, into, make, lastArgument(into, gone, isBlock))];
}

const META = new Set(["lifecycle", "depends_on", "provisioner", "connection", "timeouts"]);

/** Where to add a member: an attribute goes before the nested blocks, and a block after them, but both before `lifecycle` and its like. */
export function lastArgument({ members }: Holder, except?: Member, isBlock = false): Member | undefined {
  const others = members.filter((one) => one !== except);
  const own = others.filter(({ name }) => !META.has(name));
  const firstBlock = own.findIndex(({ form }) => form !== "attribute");
  return (isBlock || firstBlock <= 0 ? own.at(-1) : own[firstBlock - 1]) ?? others.at(-1);
}

/** Renames a block. A dynamic block's iterator is named after the block, so `iterator` is added to keep the old name in its content. */
function renamedBlock(file: HclFile, member: Member, name: string): Splice[] | undefined {
  const renamed = { ...member.nameAt, text: name };
  if (member.form !== "dynamic" || member.iterator) return [renamed];
  const { end } = member.forEach;
  const at = file.isJson ? end : end + (/^[^\r\n]*/.exec(file.text.slice(end))?.[0].length ?? 0);
  const text = file.isJson
    ? `, "iterator": "${member.name}"`
    : `\n${indentAt(file, member.forEach.start)}iterator = ${member.name}`;
  return [renamed, { start: at, end: at, text }];
}

/** Moves an argument wherever it is written. A block that is made for it is left out when the value is null. */
export function moveArgument(after: Fields, from: FieldPath, to: FieldPath, rewrite: Rewrite): Writer {
  const scope = sharedScope(from, to);
  const fields = scope.length === 0 ? after : fieldAt(after, scope)?.inner;
  return (file, body) =>
    allSplices(
      holdersAt(body, scope).map((holder) =>
        moveWithin(file, holder, fields, from.slice(scope.length), to.slice(scope.length), rewrite),
      ),
    );
}
