/**
 * Remembers what the engine had stored before the upgrader ran. The engine gives the upgrader no private bytes, and
 * gives the read and the plan that follow only the upgraded state. So the stored state is kept in memory, and looked up
 * by the value that the upgrader made of it.
 */
import { equals, toJson, type Value } from "../../cty/index.js";
import type { Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { type StoredState, sameData, schemaOf, storedAttributes } from "../../upgrade/index.js";
import { digestOf } from "./digest.js";

export interface Originals {
  note(target: Target, stored: StoredState, upgraded: Value): void;
  /**
   * The stored state behind an upgraded one. Nothing if the upgrader left it as it was; `ambiguous` if several
   * different states became this one.
   */
  of(target: Target, state: Value): StoredState | "ambiguous" | undefined;
}

/** Whether state was stored under today's type and schema version, with exactly today's attributes and these values. */
function isUnchanged(target: Target, stored: StoredState, state: Value): boolean {
  const { block, version } = schemaOf(target);
  const type = impliedType(block);
  const before = storedAttributes(stored);
  return (
    stored.type === target.upstream &&
    stored.version === version &&
    before.size === type.attributes.size &&
    [...before.keys()].every((name) => type.attributes.has(name)) &&
    sameData(before, toJson(type, state))
  );
}

export function createOriginals(): Originals {
  const known = new Map<string, { state: Value; stored: StoredState }[]>();
  const keyOf = (target: Target, state: Value): string => `${target.name} ${digestOf(state)}`;
  /** These are compared only when an original is asked for, which never happens while every resource is settled. */
  const noted: Parameters<Originals["note"]>[] = [];
  return {
    note: (...upgrade) => void noted.push(upgrade),
    of(target, state) {
      for (const [own, stored, upgraded] of noted.splice(0)) {
        if (isUnchanged(own, stored, upgraded)) continue;
        const key = keyOf(own, upgraded);
        known.set(key, [...(known.get(key) ?? []), { state: upgraded, stored }]);
      }
      const alike = known.size > 0 ? (known.get(keyOf(target, state)) ?? []) : [];
      // The engine may have swapped a null block for an empty one, so the digest alone decides if nothing is equal.
      const equal = alike.filter((one) => equals(impliedType(schemaOf(target).block), one.state, state));
      const [first, ...others] = equal.length > 0 ? equal : alike;
      return others.some(({ stored }) => stored.json !== first?.stored.json) ? "ambiguous" : first?.stored;
    },
  };
}
