/** Literals: telling them from other expressions, and writing them. */
import { bare, isArray, isMap, isNumber, numberText, type Value } from "../../../../cty/index.js";
import {
  type Expression,
  entry,
  type HclFile,
  type Member,
  nativeText,
  operand,
  quote,
  textAt,
} from "../../../../hcl/index.js";

/** A known value as the file's syntax writes it. */
export function literalText(file: Pick<HclFile, "isJson">, value: Value): string {
  const content = bare(value);
  if (isArray(content)) return `[${content.map((item) => literalText(file, item)).join(", ")}]`;
  if (isMap(content)) {
    const members = [...content].map(([key, item]) =>
      entry(file, file.isJson ? quote(key).slice(1, -1) : quote(key), literalText(file, item)),
    );
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  return typeof content === "string"
    ? quote(content)
    : isNumber(content)
      ? numberText(content)
      : String(content);
}

/** Whether the expression is the same whatever the variables are. */
function isLiteral(file: HclFile, value: Expression): boolean {
  if (value.kind === "tuple") return value.items.every((item) => isLiteral(file, item));
  if (value.kind === "object")
    return value.members.every(
      (member) => isLiteral(file, member.value) && !/^[("].*[$(]|^\(/.test(member.name),
    );
  if (value.kind === "other") return /^-[\d.]+$/.test(textAt(file, value));
  return !(file.isJson && value.kind === "string" && /[$%]\{/.test(value.value));
}

export const isAllLiteral = (file: HclFile, members: readonly Member[]): boolean =>
  members.every((one) =>
    one.form === "attribute"
      ? isLiteral(file, one.value)
      : one.form === "block" && one.holders.every((inner) => isAllLiteral(file, inner.members)),
  );

/** Whether an expression could be null. A literal other than `null` cannot be, and nor can a template that has text of its own. */
export function mayBeNull(file: HclFile, value: Expression): boolean {
  if (value.kind !== "other" && !(file.isJson && value.kind === "string")) return value.kind === "null";
  const text = nativeText(file, value) ?? "";
  const isTemplate = operand(text) === text && /^"(?!\$\{[^}]*\}"$).*"$/s.test(text);
  return !isTemplate && !text.startsWith("<<") && !isLiteral(file, value);
}
