/** What the two schemas add to the report on a type that is held back. */
import { compareSchemas, withDeprecationTexts } from "../compare/index.js";
import { entryLine } from "../manifest/index.js";
import { camelCase } from "../naming/index.js";
import { type Effect, keyOf } from "./effect.js";
import type { Move } from "./pins/move.js";

export interface Hints {
  /** The provider's own words on what the type's resources ran into. */
  readonly deprecations: { readonly attribute: string; readonly text: string }[];
  /** Lines for the manifest's `resources`, where the schemas or the values suggest a rename. */
  readonly suggestions: string[];
}

export async function hintsFor(move: Move, effects: readonly Effect[]): Promise<Map<string, Hints>> {
  const hints = new Map<string, Hints>();
  const held = effects.filter(({ holds }) => holds);
  for (const effect of held) {
    const { kind, type } = effect;
    const old = kind !== "provider" && !hints.has(keyOf(effect)) && move.current.muxer.target(kind, type);
    if (!old) continue;
    const own = held.filter((other) => keyOf(other) === keyOf(effect));
    const said = own.flatMap(({ reason = "", changes = [] }) => [
      reason,
      ...changes.map(({ attribute }) => attribute),
    ]);
    const words = new Set(said.join(" ").split(/\W+/));
    const isMet = (name = ""): boolean => words.has(name) || words.has(camelCase(name));
    const found = compareSchemas(old.owner.schema, move.to.member.schema, new Set([old.upstream]), [
      old.kind,
    ]).filter(
      ({ kind, change, path, renamedTo }) =>
        kind !== "provider" &&
        change !== "deprecated" &&
        (path.length === 0 || isMet(path.at(-1)) || isMet(renamedTo)),
    );
    const findings = await withDeprecationTexts(found, old.owner.provider, move.to.member.provider);

    const renames = findings.flatMap(({ change, path, renamedTo }) =>
      change === "removed" && renamedTo ? [[path.join("."), renamedTo]] : [],
    );
    const renamed = Object.assign(Object.fromEntries(renames), ...own.map((one) => one.renamed));
    const successor = findings.find(({ change }) => change === "type-removed")?.renamedTo;
    const suggestions = [
      ...(Object.keys(renamed).length > 0 ? [entryLine(type, { renamed })] : []),
      ...(successor ? [entryLine(successor, { movedFrom: [old.upstream] })] : []),
    ];
    hints.set(keyOf(effect), {
      deprecations: findings.flatMap(({ path, deprecation: text }) =>
        text ? { attribute: path.join("."), text } : [],
      ),
      suggestions: kind === "resources" ? suggestions : [],
    });
  }
  return hints;
}
