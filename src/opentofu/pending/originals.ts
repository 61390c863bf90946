/**
 * Remembers what the engine had stored before the upgrader ran. The engine gives the upgrader no private bytes, and
 * gives the read and the plan that follow only the upgraded state. So the stored state is kept in memory, and looked up
 * by the value that the upgrader made of it.
 */
import { equals, type Value } from "../../cty/index.js";
import type { Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { type StoredState, schemaOf, storedAttributes, type Upgraded } from "../../upgrade/index.js";
import { digestOf } from "./digest.js";

export interface Originals {
  note(target: Target, stored: StoredState, upgraded: Upgraded): void;
  /**
   * The stored state behind an upgraded one. Nothing if the upgrader left it as it was; `ambiguous` if several
   * different states became this one.
   */
  of(target: Target, state: Value): StoredState | "ambiguous" | undefined;
}

export function createOriginals(): Originals {
  const known = new Map<string, { state: Value; stored: StoredState }[]>();
  const keyOf = (target: Target, state: Value): string => `${target.name} ${digestOf(state)}`;
  return {
    note(target, stored, { instance: { state }, outcome }) {
      const { attributes } = impliedType(schemaOf(target).block);
      const names = [...storedAttributes(stored).keys()];
      if (
        outcome === "unchanged" &&
        names.length === attributes.size &&
        names.every((name) => attributes.has(name))
      )
        return;
      known.set(keyOf(target, state), [...(known.get(keyOf(target, state)) ?? []), { state, stored }]);
    },
    of(target, state) {
      const alike = known.size > 0 ? (known.get(keyOf(target, state)) ?? []) : [];
      // The engine may have swapped a null block for an empty one, so the digest alone decides if nothing is equal.
      const equal = alike.filter((one) => equals(impliedType(schemaOf(target).block), one.state, state));
      const [first, ...others] = equal.length > 0 ? equal : alike;
      return others.some(({ stored }) => stored.json !== first?.stored.json) ? "ambiguous" : first?.stored;
    },
  };
}
