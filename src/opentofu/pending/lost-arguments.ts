/**
 * `import` and `apply -refresh=false` save every resource's state under the new release's schema, with no read in which
 * the gate could keep anything. An argument that the release has renamed loses its value that way, and the next plan
 * would replace the object to give it one. The value is still in the configuration, though, and the stamp has a digest
 * of what was last applied. If the two agree, the value is put back into the state, and the provider writes nothing.
 */
import { attributeOf, isWhollyKnown, type ObjectValue, type Path, type Value } from "../../cty/index.js";
import { isSet } from "../../gate/index.js";
import { inBothSpellings, spellingsOf, type Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { schemaOf } from "../../upgrade/index.js";
import { digestOf } from "./digest.js";
import type { Pending } from "./earlier-state.js";

/** The arguments that a configuration sets, each with a digest of its value in the state that was applied. */
export function argumentDigests(target: Target, config: Value, state: Value): Map<string, number> {
  const { block } = schemaOf(target);
  const given = inBothSpellings(target, config);
  const names = [...impliedType(block).attributes.keys()].filter((name) => isSet(block, given, [name]));
  return new Map(names.map((name) => [name, digestOf(attributeOf(state, name))]));
}

/**
 * The arguments that force a replacement only because the engine dropped their values, under both names if they were
 * renamed. `config` must have both names too.
 */
export function lostArguments(
  { target, stamp, prior }: Pending,
  config: Value,
  forcing: readonly Path[],
): string[] {
  // The gate saw the state before the upgrade, so an argument that is null now was dropped by the provider.
  if (stamp.upgrade?.isExact && stamp.by) return [];
  const renames = (spellingsOf(target)?.all ?? []).filter(({ within }) => within.length === 0);
  return [...new Set(forcing.map(([name]) => String(name)))].flatMap((name) => {
    const rename = renames.find(({ own }) => own === name);
    const names = rename ? [name, rename.other] : [name];
    const value = attributeOf(config, name);
    // A digest takes no account of order, so it can vouch only for a single value.
    const digest = isWhollyKnown(value) && typeof value !== "object" ? digestOf(value) : 0;
    const isLost =
      attributeOf(prior.state, name) === null &&
      digest !== 0 &&
      names.some((one) => stamp.arguments?.get(one) === digest);
    return isLost ? names : [];
  });
}

/** A state with these attributes taken from `source`. */
export function withAttributesOf(source: Value, state: Value, names: readonly string[]): Value {
  return new Map([
    ...(state as ObjectValue),
    ...names.map((name) => [name, attributeOf(source, name)] as const),
  ]);
}

export function recoveryNotice(target: Target, names: readonly string[]): Diagnostic {
  return {
    severity: "warning",
    summary: `A lost value is put back into the state of this ${target.name}`,
    detail:
      `The state was saved without a read during the upgrade, as \`import\` does, and lost the value of ${names.join(", ")}. ` +
      "The configuration still has the value that was last applied. The plan shows it as an update, but only the state gets it.",
  };
}
