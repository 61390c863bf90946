/**
 * `import` and `apply -refresh=false` save every resource's state under the new release's schema, with no read in which
 * the gate could keep anything. An argument that the release has renamed loses its value that way, and the next plan
 * would update or replace the object to give it one. The value is still in the configuration, though, and the stamp has a digest
 * of what was last applied. If the two agree, the value is put back into the state, and the provider writes nothing.
 */
import { crc32 } from "node:zlib";
import {
  attributeOf,
  dynamicType,
  isWhollyKnown,
  type ObjectValue,
  type Path,
  stringifyJson,
  toJson,
  type Value,
  withSetsInOrder,
} from "../../cty/index.js";
import { isEmpty, isSet } from "../../gate/index.js";
import { inBothSpellings, spellingsOf, type Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { schemaOf, storedAttributes } from "../../upgrade/index.js";
import { attributesOf } from "./compare-reads.js";
import type { Pending } from "./earlier-state.js";

/** A checksum of one attribute's exact value. It is 0 if the value is empty or not known. */
function argumentDigest(target: Target, object: Value, name: string): number {
  const type = impliedType(schemaOf(target).block).attributes.get(name) ?? dynamicType;
  const value = attributeOf(object, name);
  if (isEmpty(value) || !isWhollyKnown(value)) return 0;
  return crc32(stringifyJson(toJson(type, withSetsInOrder(type, value))));
}

/** The arguments that a configuration sets, each with a digest of its value in the state that was applied. */
export function argumentDigests(target: Target, config: Value, state: Value): Map<string, number> {
  const { block } = schemaOf(target);
  const given = inBothSpellings(target, config);
  const names = [...impliedType(block).attributes.keys()].filter((name) => isSet(block, given, [name]));
  return new Map(names.map((name) => [name, argumentDigest(target, state, name)]));
}

/**
 * The arguments that a plan changes only because the engine dropped their values, under both names if they were
 * renamed. `config` must have both names too.
 */
export function lostArguments(
  { target, stamp, prior }: Pending,
  config: Value,
  changed: readonly Path[],
): string[] {
  // If the gate saw an argument before the upgrade and it is null now, the provider has dropped it, or it has drifted.
  const wasSeen = (name: string): boolean =>
    stamp.by !== undefined && stamp.upgrade?.isExact === true && !stamp.upgrade.stripped.includes(name);
  const renames = (spellingsOf(target)?.all ?? []).filter(({ within }) => within.length === 0);
  return [...new Set(changed.map(([name]) => String(name)))].flatMap((name) => {
    const other = renames.find(({ own }) => own === name);
    const digest = isEmpty(attributeOf(prior.state, name)) ? argumentDigest(target, config, name) : 0;
    const applied = [name, other?.other ?? name].map((one) => stamp.arguments?.get(one));
    if (digest === 0 || wasSeen(name) || !applied.includes(digest)) return [];
    return other?.served ? [name, other.other] : [name];
  });
}

/** A state with these attributes taken from `source`. */
export function withAttributesOf(source: Value, state: Value, names: readonly string[]): Value {
  return new Map([
    ...(state as ObjectValue),
    ...names.map((name) => [name, attributeOf(source, name)] as const),
  ]);
}

/** A pending resource with these arguments put back from `config`, in its state and in what the engine had stored. */
export function withRecovered(pending: Pending, config: Value, names: readonly string[]): Pending {
  const { target, prior, original } = pending;
  const state = withAttributesOf(config, prior.state, names);
  const repaired = { ...pending, prior: { ...prior, state } };
  if (typeof original !== "object") return repaired;
  const [stored, values] = [new Map(storedAttributes(original)), attributesOf(target, state)];
  for (const name of names) if (stored.has(name)) stored.set(name, values.get(name) ?? null);
  return { ...repaired, original: { ...original, json: stringifyJson(stored) } };
}

export function recoveryNotice(target: Target, names: readonly string[]): Diagnostic {
  return {
    severity: "warning",
    summary: `A lost value is put back into the state of this ${target.name}`,
    detail:
      `The engine dropped the value of ${names.join(", ")} when it saved the state under another release. ` +
      "The configuration still has the value that was last applied. The plan shows it as an update, but only the state gets it.",
  };
}
