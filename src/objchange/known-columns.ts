import {
  dynamicType,
  hash,
  isArray,
  isMap,
  memberType,
  type Type,
  Unknown,
  unwrap,
  type Value,
} from "../cty/index.js";
import type { Block } from "../schema/index.js";
import type { Column, Describe, State } from "./candidates.js";

/** Sets within sets are described to this depth. Going on would describe a deep value once for each level. */
const SET_LEVELS = 2;

/**
 * Describes a set's member by all that is known in it, which a later version of that member has to repeat.
 * `block` is the member's schema, if the set is one of blocks.
 */
export function knownColumns(type: Type, block?: Block): Describe<Value> {
  return (member, root, state) => describe(type, block, member, root, state, SET_LEVELS);
}

function describe(
  slot: Type,
  block: Block | undefined,
  value: Value,
  column: Column,
  state: State,
  levels: number,
): void {
  const [type, content] = unwrap(slot, value);
  if (content instanceof Unknown || type.kind === "dynamic") return;
  if (!isArray(content) && !isMap(content)) {
    // A null collection of blocks is compatible with any.
    if (!block || type.kind === "object") state(column, hash(content));
  } else if (type.kind === "set" && isArray(content)) {
    state(column, content.length === 0 ? 0 : -1);
    if (levels === 0) return;
    const members = content.map((member): Described => {
      return (own) => describe(type.element, block, member, column.child("member"), own, levels - 1);
    });
    describeSet(members, state);
  } else {
    let keys = 0;
    for (const [key, member] of content.entries()) {
      const isObject = type.kind === "object";
      if (!isObject) keys = (keys + hash(key)) | 0;
      const inner = isObject ? block?.blocks.get(String(key))?.block : block;
      describe(memberType(type, key) ?? dynamicType, inner, member, column.child(key), state, levels);
    }
    state(column, keys);
  }
}

type Described = (state: State) => void;

/** Members may merge once they are known, so what lasts is the distinct values of a column that all of them state. */
function describeSet(members: readonly Described[], state: State): void {
  const columns = new Map<Column, number[]>();
  for (const member of members) {
    member((column, stated) => columns.get(column)?.push(stated) ?? columns.set(column, [stated]));
  }
  for (const [column, hashes] of columns) {
    if (hashes.length === members.length)
      state(
        column,
        [...new Set(hashes)].reduce((sum, one) => (sum + one) | 0),
      );
  }
}
