/** An argument is renamed, or moves into or out of a block: `cores = var.n` becomes `cpu { cores = var.n }`. */
import { describeType, type Value } from "../../../../cty/index.js";
import { depthOf, dotted, type Field, fieldAt } from "../evidence/fields.js";
import type { Link } from "../evidence/links.js";
import { areOpposite, meansTheSame } from "../evidence/names.js";
import { gist, gistOfAll, isAbsent, move, valuesAt } from "../evidence/values.js";
import type { Broken, EditKind, Proposal } from "../proposal.js";
import { asWritten, moving, type Rewrite } from "../source/move.js";

/** One way to carry the user's expression to a new place. */
export interface Carrier {
  readonly kind: EditKind;
  /** Completes "… becomes `x`". */
  readonly how: string;
  fits(from: Field, to: Field): boolean;
  readonly value: (old: Value) => Value;
  readonly rewrite: Rewrite;
  /** Whether it keeps a value's meaning, so that like names are enough to choose it. */
  readonly keepsMeaning: boolean;
}

const leafOf = ({ type }: Field): string => describeType(type).replace(/.* /, "");

/** The edit along a link, unless the upgrader does something else to the values. */
export async function carry(broken: Broken, link: Link, carrier: Carrier): Promise<Proposal[]> {
  const { trial, path, field, changes } = broken;
  const { target, samples = [] } = link;
  const to = fieldAt(trial.after, target);
  if (!to || !carrier.fits(field, to)) return [];
  if (samples.some(([old, upgraded]) => gist(carrier.value(old)) !== gist(upgraded))) return [];
  const matched: Value[] = [];
  for (const instance of trial.declaration.mode === "resource" ? trial.declaration.instances : []) {
    const values = valuesAt(instance.config, path).filter((value) => !isAbsent(value));
    if (values.length === 0 || trial.pending(instance).has(path[0] ?? "")) continue;
    const seen = valuesAt(await trial.view(instance, changes), target);
    // Zero is zero in every unit, and so confirms nothing.
    if (gistOfAll(values.map(carrier.value)) === gistOfAll(seen))
      matched.push(...values.filter((value) => value !== 0 && value !== ""));
    else if (link.by === "value") return [];
  }
  // A boolean that the new release does not read back has its default, which matches one way round or the other.
  const isChance =
    field.type.kind === "bool" &&
    new Set(matched).size < 2 &&
    (carrier.keepsMeaning
      ? areOpposite(path, target) || !(matched[0] || meansTheSame(path, target))
      : !areOpposite(path, target));
  const isSameName = dotted(path) === dotted(target);
  const isRead = matched.length > 0 && link.by !== "upgrader" && link.by !== "value";
  return [
    {
      kind: carrier.kind,
      path,
      target,
      summary: isSameName
        ? `\`${dotted(path)}\` is now written${carrier.how}.`
        : `\`${dotted(path)}\` becomes \`${dotted(target)}\`${carrier.how}.`,
      evidence:
        link.says +
        (!isRead ? "" : `, and ${trial.declaration.unit.after.version} reads the same value there`),
      link,
      matched,
      isConfirmed: samples.length > 0 || (matched.length > 0 && !isChance),
      isPlain: carrier.keepsMeaning && leafOf(field) === leafOf(to) && meansTheSame(path, target),
      change: (config) => move(config, path, target, carrier.value),
      write: moving(trial.after, path, target, carrier.rewrite),
    },
  ];
}

export const UNCHANGED: Carrier = {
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
  keepsMeaning: true,
};

export async function renames(broken: Broken, link: Link): Promise<Proposal[]> {
  return link.by === "name" ? [] : carry(broken, link, UNCHANGED);
}
