/** The arguments and nested blocks within a block, in one form for HCL and for JSON, and the splices that add or remove one. */
import type { Splice } from "./splice.js";
import { type Block, type Body, type Expression, type HclFile, parseHcl, type Range } from "./syntax.js";

/** Whatever holds members between braces: the body of a block, or an object literal. In JSON every holder is an object. */
export interface Holder extends Range {
  readonly isObject: boolean;
  readonly members: readonly Member[];
}

/** An argument, a nested block or a `dynamic` block. In JSON a nested block looks like an argument, and has that form. */
export type Member = Range & {
  readonly name: string;
  /** Where its name is written, without any quotes. */
  readonly nameAt: Range;
  /** A block's body, a dynamic block's content, or the object literals in an argument's value. */
  readonly holders: readonly Holder[];
} & (
    | { readonly form: "attribute"; readonly value: Expression }
    | { readonly form: "block"; readonly labels: readonly string[] }
    | { readonly form: "dynamic"; readonly forEach: Expression; readonly iterator?: string | undefined }
  );

export const textAt = ({ text }: HclFile, { start, end }: Range): string => text.slice(start, end);

function nameFrom({ text }: HclFile, from: number, name: string): Range {
  const start = text.indexOf(name, from);
  return { start, end: start + name.length };
}

const objectsIn = (file: HclFile, value: Expression): Holder[] =>
  value.kind === "tuple"
    ? value.items.flatMap((item) => objectsIn(file, item))
    : value.kind === "object"
      ? [holderOf(file, { ...value, attributes: () => value.members, blocks: () => [] }, true)]
      : [];

function dynamic(
  file: HclFile,
  range: Range,
  name: string,
  from: number,
  parts: Holder | undefined,
): Member[] {
  const part = (wanted: string): Member | undefined => parts?.members.find((one) => one.name === wanted);
  const [each, named] = [part("for_each"), part("iterator")];
  if (each?.form !== "attribute") return [];
  const iterator = named?.form === "attribute" ? textAt(file, named.value).replaceAll('"', "") : undefined;
  const place = { start: range.start, end: range.end, name, nameAt: nameFrom(file, from, name) };
  return [
    { ...place, form: "dynamic", forEach: each.value, iterator, holders: part("content")?.holders ?? [] },
  ];
}

function blockMember(file: HclFile, { start, end, type, labels, body }: Block): Member[] {
  const holder = holderOf(file, body);
  if (type === "dynamic") return dynamic(file, { start, end }, labels[0] ?? "", start + type.length, holder);
  return [
    { start, end, name: type, nameAt: nameFrom(file, start, type), form: "block", labels, holders: [holder] },
  ];
}

/** The members of a body, in the order of the file. */
export function holderOf(file: HclFile, body: Body, isObject = file.isJson): Holder {
  const attributes = body.attributes().flatMap(({ start, end, name, value }): Member[] => {
    const holders = objectsIn(file, value);
    if (!file.isJson || name !== "dynamic")
      return [{ start, end, name, nameAt: nameFrom(file, start, name), form: "attribute", value, holders }];
    // JSON has all dynamic blocks under the key `dynamic`, which may not be empty. So the range of an only one includes that key.
    const all = holders.flatMap(({ members }) => members);
    return all.flatMap((one) =>
      one.holders.flatMap((parts) =>
        dynamic(file, all.length > 1 ? one : { start, end }, one.name, one.start, parts),
      ),
    );
  });
  const blocks = file.isJson ? [] : body.blocks().flatMap((block) => blockMember(file, block));
  const members = [...attributes, ...blocks].sort((a, b) => a.start - b.start);
  return { start: body.start, end: body.end, isObject, members };
}

/** The holders that a path of names leads to. */
export function holdersAt(holder: Holder, path: readonly string[]): Holder[] {
  return path.length === 0 ? [holder] : membersAt(holder, path).flatMap(({ holders }) => holders);
}

/** Each place where a path of names is written. */
export function membersAt(holder: Holder, path: readonly string[]): Member[] {
  return holdersAt(holder, path.slice(0, -1)).flatMap(({ members }) =>
    members.filter(({ name }) => name === path.at(-1)),
  );
}

const lineStart = (text: string, at: number): number => text.lastIndexOf("\n", at - 1) + 1;

/** The indentation of the line that holds an offset. */
export function indentAt({ text }: HclFile, at: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? "";
}

/** One level of indentation, as the file has it. */
export const indentUnit = ({ text }: HclFile): string => /^[ \t]+(?=\S)/m.exec(text)?.[0] ?? "  ";

/** Removes a member and its comma. Its lines go too, unless they hold something else, such as a comment. */
export function removal(file: HclFile, member: Range): Splice {
  const { text } = file;
  const comma = /^\s*,/.exec(text.slice(member.end))?.[0].length ?? 0;
  if (file.isJson && !comma) {
    const before = text.slice(0, member.start).trimEnd();
    return { start: before.length - (before.endsWith(",") ? 1 : 0), end: member.end, text: "" };
  }
  const [first, end] = [lineStart(text, member.start), member.end + comma];
  const [rest = "", newline, blank = ""] = /^[ \t]*(?:(\r?\n)([ \t]*\r?\n)?)?/.exec(text.slice(end)) ?? [];
  if (!newline || text.slice(first, member.start).trim() !== "")
    return { start: member.start, end: end + rest.replace(/\r?\n.*/s, "").length, text: "" };
  // If it stood between two blank lines, only one stays. No blank line is left next to a brace.
  const above = text.slice(lineStart(text, first - 1), first);
  const isLast = !blank && /^[ \t]*\}/.test(text.slice(end + rest.length));
  const keepsBlank = above.trim() !== "" && !above.trimEnd().endsWith("{");
  const start = isLast && above.trim() === "" ? first - above.length : first;
  return { start, end: end + rest.length - (keepsBlank ? blank.length : 0), text: "" };
}

/** Removes several members. Adjacent ones share a splice, since their own splices would overlap in the space between them. */
export function removals(file: HclFile, members: readonly Range[]): Splice[] {
  const runs: Range[] = [];
  for (const { start, end } of members) {
    const last = runs.at(-1);
    const isNext = last && /^[\s,]*$/.test(file.text.slice(last.end, start));
    runs.push({ start: isNext ? (runs.pop()?.start ?? start) : start, end });
  }
  return runs.map((run) => removal(file, run));
}

/** Adds a member after `after`, or at the end of the holder. `make` is given the indentation, and returns the member's text. */
export function addition(
  file: HclFile,
  holder: Holder,
  make: (indent: string) => string,
  after: Range | undefined = holder.members.at(-1),
): Splice[] {
  const { text, isJson } = file;
  const insert = (at: number, added: string): Splice => ({ start: at, end: at, text: added });
  const outer = indentAt(file, holder.start);
  const isOneLine = !textAt(file, holder).includes("\n");
  const indent = after && !isOneLine ? indentAt(file, after.start) : outer + indentUnit(file);
  const added = make(indent);
  const sharesLine = after && /^[ \t]*(,[ \t]*)?[^\s#/,]/.test(text.slice(after.end));
  if (isJson && !after) return [insert(holder.start + 1, added)];
  if (after && (isJson || (holder.isObject && sharesLine))) {
    const last = isJson ? text.slice(0, holder.end - 1).trimEnd().length : after.end;
    return [insert(last, `,${isOneLine || !isJson ? " " : `\n${indent}`}${added}`)];
  }
  if (isOneLine) {
    const kept = text.slice(holder.start + 1, holder.end - 1).trim();
    const lines = [kept, added].flatMap((line) => (line ? `${indent}${line}\n` : []));
    return [{ start: holder.start, end: holder.end, text: `{\n${lines.join("")}${outer}}` }];
  }
  const from = after?.end ?? holder.start + 1;
  const rest = /^(?:\/\*[\s\S]*?\*\/|[^\r\n])*/.exec(text.slice(from))?.[0] ?? "";
  return [insert(from + rest.length, `\n${added.includes("\n") && after ? "\n" : ""}${indent}${added}`)];
}

/** Matches `${…}` or `%{…}` with at most one level of braces inside, unless it is escaped as `$${` or `%%{`. */
const SEQUENCE = /((?:(?<!\$)\$|(?<!%)%)\{(?:[^{}]|\{[^{}]*\})*\})/;

function isExpression(code: string): boolean {
  const { hasError, node } = parseHcl(`x = (${code})\n`, "expression.tf");
  node.tree.delete();
  return !hasError;
}

/** The content of a JSON string as a native expression. Its text needs escapes there, and the code in its sequences does not. */
function nativeTemplate(template: string): string | undefined {
  const [, only] = /^\$\{(.*)\}$/s.exec(template) ?? [];
  if (only !== undefined && isExpression(only)) return only.trim();
  const written = template.split(SEQUENCE).map((part, index) => {
    // An odd number of quotes means that a brace within a string has ended the match too early.
    if (index % 2 === 1) return part.replace(/\\./g, "").split('"').length % 2 === 1 ? part : undefined;
    return /(?<!\$)\$\{|(?<!%)%\{/.test(part) ? undefined : escaped(part);
  });
  return written.includes(undefined) ? undefined : `"${written.join("")}"`;
}

/** An expression's text in HCL's native syntax. Undefined for a JSON template that cannot safely be written in that. */
export function nativeText(file: HclFile, value: Expression): string | undefined {
  if (!file.isJson) return textAt(file, value);
  if (value.kind === "string") return nativeTemplate(value.value);
  if (value.kind !== "tuple" && value.kind !== "object") return textAt(file, value);
  const parts =
    value.kind === "tuple"
      ? value.items.map((item) => nativeText(file, item))
      : value.members.map(({ name, value: held }) => {
          const member = nativeText(file, held);
          return member && `${/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name)} = ${member}`;
        });
  if (parts.includes(undefined)) return undefined;
  return value.kind === "tuple" ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
}

/** The text with only those backslash escapes that both syntaxes have. */
const escaped = (text: string): string =>
  JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\(.)/g, (whole, letter) => ({ b: "\\u0008", f: "\\u000c" })[letter as string] ?? whole);

/** A string literal that stands for exactly this text, in either syntax. */
export const quote = (text: string): string => `"${escaped(text).replace(/([$%])\{/g, "$1$1{")}"`;

/** Writes an expression of the native syntax for a file. In JSON that takes a template, unless it is a simple literal. */
export function inSyntax({ isJson }: HclFile, native: string): string {
  const isPlain = /^(true|false|null|-?\d+(\.\d+)?|"[^"\\]*"|\[\])$/.test(native);
  return isJson && !isPlain ? JSON.stringify(`\${${native}}`) : native;
}

/** `name = value` in the file's syntax. */
export const entry = ({ isJson }: Pick<HclFile, "isJson">, name: string, value: string): string =>
  isJson ? `"${name}": ${value}` : `${name} = ${value}`;

/** The expression, in parentheses if an operator beside it could bind more tightly than its own. */
export function operand(native: string): string {
  let bare = native.replace(/"(?:[^"\\]|\\.)*"/g, "s");
  for (let last = ""; last !== bare; ) [last, bare] = [bare, bare.replace(/[[({][^[\](){}]*[\])}]/g, "s")];
  return /^[\w.*-]+$/.test(bare) ? native : `(${native}${native.startsWith("<<") ? "\n" : ""})`;
}
