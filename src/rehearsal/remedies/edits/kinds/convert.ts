/** An argument is negated, wrapped in a list or taken out of one: `enabled = var.on` becomes `disabled = !var.on`. */
import { isArray, isUnknown } from "../../../../cty/index.js";
import { inSyntax, nativeText, operand, textAt } from "../../../../hcl/index.js";
import type { Field } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import type { Broken, Proposal } from "../proposal.js";
import { mayBeNull, type Rewrite } from "../source/move.js";
import { type Carrier, carry } from "./rename.js";

/** Applies `make` to the expression, unless that is null. */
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

const holds = ({ type, inner }: Field, member: Field): boolean =>
  !inner && (type.kind === "list" || type.kind === "set") && type.element.kind === member.type.kind;

export const CONVERSIONS: readonly Carrier[] = [
  {
    kind: "convert",
    how: ", negated",
    fits: (from, to) => from.type.kind === "bool" && to.type.kind === "bool",
    value: (old) => (isUnknown(old) ? old : !old),
    rewrite: negated,
    keepsMeaning: false,
  },
  {
    kind: "convert",
    how: " as a list of one",
    fits: (from, to) => holds(to, from),
    value: (old) => [old],
    rewrite: (file, value) =>
      file.isJson && !mayBeNull(file, value) ? `[${textAt(file, value)}]` : wrapped(file, value),
    keepsMeaning: true,
  },
  {
    kind: "convert",
    how: " as a single value",
    fits: holds,
    value: (old) => (isArray(old) && old.length < 2 ? (old[0] ?? null) : old),
    rewrite(file, value) {
      if (value.kind !== "tuple") return unwrapped(file, value);
      const [only, second] = value.items;
      return second ? undefined : only ? textAt(file, only) : "null";
    },
    keepsMeaning: true,
  },
];

export async function conversions(broken: Broken, link: Link): Promise<Proposal[]> {
  // An argument that keeps its name and its type has not been turned round.
  const carriers = link.by === "name" ? CONVERSIONS.filter(({ keepsMeaning }) => keepsMeaning) : CONVERSIONS;
  return (await Promise.all(carriers.map((carrier) => carry(broken, link, carrier)))).flat();
}
