/** An argument is negated, wrapped in a list or taken out of one: `enabled = var.on` becomes `disabled = !var.on`. */
import { isArray, isUnknown } from "../../../../cty/index.js";
import { inSyntax, nativeText, operand, textAt } from "../../../../hcl/index.js";
import type { BrokenArgument, Candidate } from "../candidate.js";
import type { Field } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import { mayBeNull } from "../source/literal.js";
import type { Rewrite } from "../source/move.js";
import { type Conversion, moveAlongLink } from "./rename.js";

/** Applies `make` to an expression, with a condition that keeps null as null if the expression may be null. */
const keepingNull =
  (make: (native: string) => string): Rewrite =>
  (file, value) => {
    const native = nativeText(file, value);
    if (native === undefined || value.kind === "null") return native;
    if (native.startsWith("<<")) return undefined;
    return inSyntax(
      file,
      mayBeNull(file, value) ? `${operand(native)} == null ? null : ${make(native)}` : make(native),
    );
  };

const negated = keepingNull((native) => ({ true: "false", false: "true" })[native] ?? `!${operand(native)}`);
const wrapped = keepingNull((native) => `[${native}]`);
const unwrapped = keepingNull((native) => `one(${native})`);

const isListOf = ({ type, inner }: Field, member: Field): boolean =>
  !inner && (type.kind === "list" || type.kind === "set") && type.element.kind === member.type.kind;

const CONVERSIONS: readonly Conversion[] = [
  {
    kind: "convert",
    how: ", negated",
    fits: (from, to) => from.type.kind === "bool" && to.type.kind === "bool",
    value: (old) => (isUnknown(old) ? old : !old),
    rewrite: negated,
    isNegation: true,
  },
  {
    kind: "convert",
    how: " as a list of one",
    fits: (from, to) => isListOf(to, from),
    value: (old) => [old],
    rewrite: (file, value) =>
      file.isJson && !mayBeNull(file, value) ? `[${textAt(file, value)}]` : wrapped(file, value),
    isNegation: false,
  },
  {
    kind: "convert",
    how: " as a single value",
    fits: isListOf,
    value: (old) => (isArray(old) && old.length < 2 ? (old[0] ?? null) : old),
    rewrite(file, value) {
      if (value.kind !== "tuple") return unwrapped(file, value);
      const [only, second] = value.items;
      return second ? undefined : only ? textAt(file, only) : "null";
    },
    isNegation: false,
  },
];

export async function conversions(broken: BrokenArgument, link: Link): Promise<Candidate[]> {
  // An argument that keeps its name has not been negated.
  const conversionsToTry =
    link.by === "name" ? CONVERSIONS.filter(({ isNegation }) => !isNegation) : CONVERSIONS;
  return (
    await Promise.all(conversionsToTry.map((conversion) => moveAlongLink(broken, link, conversion)))
  ).flat();
}
