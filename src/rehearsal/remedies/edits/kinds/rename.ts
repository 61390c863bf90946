/** An argument is renamed, or moves into or out of a block: `cores = var.n` becomes `cpu { cores = var.n }`. */
import { describeType, type Value } from "../../../../cty/index.js";
import type { BrokenArgument, Candidate, EditKind } from "../candidate.js";
import { comparable, comparableAll, isAbsent } from "../evidence/compare.js";
import { depthOf, dotted, type Field, fieldAt } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import { areOpposite, meansTheSame } from "../evidence/names.js";
import { move, valuesAt } from "../evidence/values.js";
import { asWritten, moveArgument, type Rewrite } from "../source/move.js";

/** One way to convert the user's expression for its new place. A plain rename converts nothing. */
export interface Conversion {
  readonly kind: EditKind;
  /** Completes "… becomes `x`". */
  readonly how: string;
  /** Whether it can turn the one type into the other. */
  fits(from: Field, to: Field): boolean;
  /** What it does to a value, and to the expression in the code. */
  readonly value: (old: Value) => Value;
  readonly rewrite: Rewrite;
  readonly isNegation: boolean;
}

/** The primitive type within a field's collections, such as `string` for a list of strings. */
const leafOf = ({ type }: Field): string => describeType(type).replace(/.* /, "");

/** The candidate that moves an argument to a link's target. There is none if the upgrader converts values in another way. */
export async function moveAlongLink(
  broken: BrokenArgument,
  link: Link,
  conversion: Conversion,
): Promise<Candidate[]> {
  const { probe, path, field, changes } = broken;
  const { target, samples = [] } = link;
  const to = fieldAt(probe.after, target);
  if (!to || !conversion.fits(field, to)) return [];
  if (samples.some(([old, upgraded]) => comparable(conversion.value(old)) !== comparable(upgraded)))
    return [];
  const matched: Value[] = [];
  for (const instance of probe.declaration.mode === "resource" ? probe.declaration.instances : []) {
    const values = valuesAt(instance.config, path).filter((value) => !isAbsent(value));
    if (values.length === 0 || probe.changedByBaseline(instance).has(path[0] ?? "")) continue;
    const seen = valuesAt(await probe.newState(instance, changes), target);
    // Zero is the same in seconds and in milliseconds, and so confirms nothing.
    if (comparableAll(values.map(conversion.value)) === comparableAll(seen))
      matched.push(...values.filter((value) => value !== 0 && value !== ""));
    else if (link.by === "value") return [];
  }
  // A boolean that the new release does not read back has its default, which equals either the old value or its negation.
  // So a single boolean value confirms a conversion only if the names do not speak against it.
  const isChance =
    field.type.kind === "bool" &&
    new Set(matched).size < 2 &&
    (conversion.isNegation
      ? !areOpposite(path, target)
      : areOpposite(path, target) || !(matched[0] || meansTheSame(path, target)));
  const isSameName = dotted(path) === dotted(target);
  const isRead = matched.length > 0 && link.by !== "upgrader" && link.by !== "value";
  return [
    {
      kind: conversion.kind,
      path,
      target,
      summary: isSameName
        ? `\`${dotted(path)}\` is now written${conversion.how}.`
        : `\`${dotted(path)}\` becomes \`${dotted(target)}\`${conversion.how}.`,
      evidence:
        link.says +
        (!isRead ? "" : `, and ${probe.declaration.unit.after.version} reads the same value there`),
      link,
      matched,
      isConfirmed: samples.length > 0 || (matched.length > 0 && !isChance),
      namesAgree: !conversion.isNegation && leafOf(field) === leafOf(to) && meansTheSame(path, target),
      change: (config) => move(config, path, target, conversion.value),
      write: moveArgument(probe.after, path, target, conversion.rewrite),
    },
  ];
}

const AS_WRITTEN: Conversion = {
  kind: "rename",
  how: "",
  fits: (from, to) =>
    from.inner && to.inner
      ? (from.form === "block") === (to.form === "block") &&
        (to.form === "block" || depthOf(from.type) === depthOf(to.type))
      : !from.inner &&
        !to.inner &&
        depthOf(from.type) === depthOf(to.type) &&
        (leafOf(from) === "bool") === (leafOf(to) === "bool"),
  value: (old) => old,
  rewrite: asWritten,
  isNegation: false,
};

export async function renames(broken: BrokenArgument, link: Link): Promise<Candidate[]> {
  return link.by === "name" ? [] : moveAlongLink(broken, link, AS_WRITTEN);
}
