/** Converts a value from one release's schema to another's, and lists what did not fit. */
import {
  convert,
  describeType,
  dynamicType,
  equals,
  isArray,
  isMap,
  isNull,
  isUnknown,
  memberType,
  type Path,
  sameType,
  type Type,
  unknown,
  type Value,
  ValueError,
} from "../cty/index.js";
import { absentBlock, type Block, impliedType, nestedAt } from "../schema/index.js";
import { isEmpty } from "./changes.js";

/** A value other than null that the other block has no place for. */
export interface Misfit {
  /** Without map keys, which may be secret. */
  readonly path: Path;
  readonly value: Value;
  /** Set if both have the attribute, in shapes that differ. */
  readonly clash?: {
    readonly from: string;
    readonly to: string;
    /** Whether only the order of the items is at stake, as between a list and a set. */
    readonly isOrder: boolean;
  };
}

/** A type, with the block that describes the objects in it, if one does. */
type Side = readonly [Type, Block | undefined];

const inner = ([type, block]: Side, key: string | number): Side => [
  memberType(type, key) ?? dynamicType,
  type.kind === "object" && block ? nestedAt(block, String(key))?.block : block,
];

/** An attribute that only `to` has becomes null, and a block becomes empty. `given` may also be stored JSON. */
export function refit(from: Block, to: Block, given: Value): { value: Value; misfits: Misfit[] } {
  const misfits: Misfit[] = [];

  function carry(source: Side, target: Side, value: Value, path: Path): Value {
    const [[a, fromBlock], [b, toBlock]] = [source, target];
    if (value === null || a === b) return value;
    if (isUnknown(value)) return a.kind === b.kind ? value : unknown;
    const clash = (isOrder = false): null => {
      misfits.push({ path, value, clash: { from: describeType(a), to: describeType(b), isOrder } });
      return null;
    };
    if (a.kind === "object" && b.kind === "object" && isMap(value)) {
      for (const [name, member] of value) {
        if (b.attributes.has(name) || isNull(member)) continue;
        const nested = fromBlock?.blocks.get(name);
        if (!nested || !equals(inner(source, name)[0], member, absentBlock(nested)))
          misfits.push({ path: [...path, name], value: member });
      }
      const members = [...b.attributes.keys()].map((name): [string, Value] => {
        const member = carry(inner(source, name), inner(target, name), value.get(name) ?? null, [
          ...path,
          name,
        ]);
        const nested = toBlock?.blocks.get(name);
        return [name, member ?? (nested ? absentBlock(nested) : null)];
      });
      return new Map(members);
    }
    const isSequence = b.kind === "list" || b.kind === "set";
    if (a.kind === "object" && isSequence) return [carry(source, inner(target, 0), value, path)];
    if (isArray(value) && "element" in a) {
      if (b.kind === "object")
        return value.length > 1 ? clash() : carry(inner(source, 0), target, value[0] ?? null, path);
      if (isSequence && a.kind !== b.kind && value.length > 1) clash(true);
      const within = (index: number): Path => (a.kind === "list" ? [...path, index] : path);
      if (isSequence)
        return value.map((item, index) => carry(inner(source, 0), inner(target, 0), item, within(index)));
    }
    if (a.kind === "map" && b.kind === "map" && isMap(value))
      return new Map(
        [...value].map(([key, item]) => [key, carry(inner(source, key), inner(target, key), item, path)]),
      );
    if (sameType(a, b)) return value;
    try {
      return convert(b, value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return clash();
    }
  }

  return { value: carry([impliedType(from), from], [impliedType(to), to], given, []), misfits };
}

/** Whether a misfit in a configuration can be dropped, because it is empty. */
export const isTolerable = ({ value }: Misfit): boolean => isEmpty(value);

/**
 * Whether dropping a misfit from a provider's answer loses data. Zero values do not count, since SDKv2 stores them for
 * unset attributes.
 */
export const losesData = ({ value, clash }: Misfit): boolean =>
  !(clash?.isOrder || isEmpty(value) || isUnknown(value) || value === false || value === 0);
