import { memoize } from "../base/index.js";
import { BigNumber, numberText } from "./number.js";
import { dynamicType, memberType, sameType, type Type } from "./type.js";
import {
  bare,
  isArray,
  isMap,
  isNumber,
  isWhollyKnown,
  type ObjectValue,
  Unknown,
  unwrap,
  type Value,
} from "./value.js";

/**
 * Structural equality: sets compare without order, nulls are equal whatever their type, and an unknown equals
 * any other unknown. Whether two values will be equal after apply also needs `isWhollyKnown`.
 */
export function equals(type: Type, left: Value, right: Value): boolean {
  if (left === right) return true;
  const [leftType, a] = unwrap(type, left);
  const [rightType, b] = unwrap(type, right);
  if (a === null || b === null) return a === b;
  if (a instanceof Unknown || b instanceof Unknown) return a instanceof Unknown && b instanceof Unknown;
  if (!sameType(leftType, rightType)) return false;
  if (isMap(a) && isMap(b)) {
    if (a.size !== b.size) return false;
    for (const [key, member] of a) {
      const other = b.get(key);
      if (other === undefined || !equals(memberType(leftType, key) ?? dynamicType, member, other))
        return false;
    }
    return true;
  }
  if (isArray(a) && isArray(b)) {
    if (a.length !== b.length) return false;
    if (leftType.kind === "set" && a.length > 1)
      return !pairEqual(leftType.element, a, b).includes(undefined);
    return a.every((member, i) => equals(memberType(leftType, i) ?? dynamicType, member, b[i] ?? null));
  }
  return a instanceof BigNumber && b instanceof BigNumber ? a.text === b.text : a === b;
}

/** For each of `members`, the index of the first equal member of `candidates` not yet paired. Linear time. */
export function pairEqual(
  type: Type,
  members: readonly Value[],
  candidates: readonly Value[],
): (number | undefined)[] {
  // Each bucket is in reverse order, so that taking its first match is cheap.
  const buckets = new Map<number, number[]>();
  for (let index = candidates.length - 1; index >= 0; index--) {
    bucketFor(buckets, candidates[index] ?? null).push(index);
  }
  return members.map((member) => {
    const bucket = bucketFor(buckets, member);
    const position = bucket.findLastIndex((index) => equals(type, member, candidates[index] ?? null));
    return position < 0 ? undefined : bucket.splice(position, 1)[0];
  });
}

/** The members without repeats, in order. Members that hold an unknown may yet differ, so they all stay. */
export function distinct(type: Type, members: readonly Value[]): readonly Value[] {
  if (members.length < 2) return members;
  const buckets = new Map<number, Value[]>();
  return members.filter((member) => {
    const bucket = bucketFor(buckets, member);
    if (bucket.some((other) => equals(type, member, other))) return !isWhollyKnown(member);
    bucket.push(member);
    return true;
  });
}

function bucketFor<T>(buckets: Map<number, T[]>, value: Value): T[] {
  const key = hash(value);
  const bucket = buckets.get(key) ?? [];
  buckets.set(key, bucket);
  return bucket;
}

/** A 32-bit hash on which equal values agree. It ignores order, so it needs no type, and is kept per value. */
export function hash(value: Value): number {
  const content = bare(value);
  if (isArray(content) || isMap(content)) return hashMembers(content);
  if (typeof content === "string") return hashText(content);
  if (isNumber(content)) return mix(hashText(numberText(content)));
  return content === null ? 1 : content instanceof Unknown ? 2 : content ? 3 : 4;
}

const hashMembers = memoize((container: readonly Value[] | ObjectValue): number => {
  let sum = 5;
  for (const [key, member] of container.entries()) {
    sum = (sum + mix(hash(member) + (typeof key === "string" ? mix(hashText(key)) : 0))) | 0;
  }
  return mix(sum);
});

function hashText(text: string): number {
  let result = 0x811c9dc5 | 0;
  for (let index = 0; index < text.length; index++) {
    result = Math.imul(result ^ text.charCodeAt(index), 0x01000193);
  }
  return result;
}

function mix(value: number): number {
  const spread = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  const again = Math.imul(spread ^ (spread >>> 15), 0x2c1b3c6d);
  return again ^ (again >>> 16);
}
