/**
 * Finds which members of two sets can correspond, without trying every pair. The relations that matter here
 * have wildcards (an unknown, an unset computed attribute), so one hash for each member is not enough. Instead
 * each member states a hash for every column in which it is definite, and the two sides are split column by
 * column, the most telling first. A member that is silent in a column goes along with every part.
 */

/** A position inside a member, shared by all members of both sets. */
export class Column {
  readonly #children = new Map<string | number, Column>();

  child(selector: string | number): Column {
    let column = this.#children.get(selector);
    if (!column) {
      column = new Column();
      this.#children.set(selector, column);
    }
    return column;
  }
}

/** Receives what a member holds in a column. Each column is stated at most once for a member. */
export type State = (column: Column, hash: number) => void;

/** States a member's columns. Members that correspond must agree in every column that both state. */
export type Describe<T> = (member: T, root: Column, state: State) => void;

/** Indexes into the two sides, ascending. Any of `left` may correspond to any of `right`. */
export interface Group {
  readonly left: readonly number[];
  readonly right: readonly number[];
}

/** A column's hashes by member: the left side's first, then the right side's. */
type Hashes = (number | undefined)[];

/** Up to this many pairs, trying them all is cheaper than describing the members. */
const FEW_PAIRS = 9;

/** Groups such that each corresponding pair lies in exactly one. They may also hold pairs that do not correspond. */
export function candidateGroups<T>(
  left: readonly T[],
  right: readonly T[],
  describeLeft: Describe<T>,
  describeRight: Describe<T> = describeLeft,
): Group[] {
  if (left.length === 0 || right.length === 0) return [];
  const all: Group = { left: [...left.keys()], right: [...right.keys()] };
  if (left.length * right.length <= FEW_PAIRS) return [all];

  const root = new Column();
  const table = new Map<Column, Hashes>();
  let row = 0;
  const state: State = (column, hash) => {
    let hashes = table.get(column);
    if (!hashes) {
      hashes = [];
      table.set(column, hashes);
    }
    hashes[row] = hash;
  };
  for (const [members, describe] of [
    [left, describeLeft],
    [right, describeRight],
  ] as const) {
    for (const member of members) {
      describe(member, root, state);
      row++;
    }
  }

  const columns = byVariety([...table.values()]);
  const groups: Group[] = [];
  const pending = [{ group: all, depth: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { group, depth } = next;
    const hashes = columns[depth];
    if (!hashes || group.left.length + group.right.length === 2) groups.push(group);
    else
      for (const part of split(group, hashes, left.length)) pending.push({ group: part, depth: depth + 1 });
  }
  return groups;
}

/** The columns that tell members apart, those with the most different values first. */
function byVariety(columns: readonly Hashes[]): Hashes[] {
  return columns
    .map((hashes) => ({ hashes, variety: new Set(Object.values(hashes)).size }))
    .filter(({ variety }) => variety > 1)
    .sort((a, b) => b.variety - a.variety)
    .map(({ hashes }) => hashes);
}

function split({ left, right }: Group, hashes: Hashes, offset: number): Group[] {
  const parts = new Map<number, { left: number[]; right: number[] }>();
  const silentLeft: number[] = [];
  const definiteLeft: number[] = [];
  const silentRight: number[] = [];
  for (const index of left) {
    const hash = hashes[index];
    (hash === undefined ? silentLeft : definiteLeft).push(index);
    if (hash !== undefined)
      parts.get(hash)?.left.push(index) ?? parts.set(hash, { left: [index], right: [] });
  }
  for (const index of right) {
    const hash = hashes[offset + index];
    (hash === undefined ? silentRight : parts.get(hash)?.right)?.push(index);
  }
  return [...parts.values(), { left: silentLeft, right }, { left: definiteLeft, right: silentRight }].filter(
    (part) => part.left.length > 0 && part.right.length > 0,
  );
}

/** Whether some member may `fit` more than one other, so that the order of pairing can matter. */
export function isContested(
  groups: readonly Group[],
  fits: (left: number, right: number) => boolean,
): boolean {
  const claimed = { left: new Set<number>(), right: new Set<number>() };
  return groups.some(({ left, right }) => {
    const pairs = left.length * right.length;
    if (pairs > FEW_PAIRS) return true;
    for (const a of left) {
      for (const b of right) {
        if (pairs > 1 && !fits(a, b)) continue;
        if (claimed.left.has(a) || claimed.right.has(b)) return true;
        claimed.left.add(a);
        claimed.right.add(b);
      }
    }
    return false;
  });
}

/** Gives each left member, in order, the first right member that `fits` it and is not yet taken. */
export function pairFirst(
  groups: readonly Group[],
  fits: (left: number, right: number) => boolean,
): (number | undefined)[] {
  const queues: { readonly right: readonly number[]; start: number }[][] = [];
  for (const { left, right } of groups) {
    const queue = { right, start: 0 };
    for (const index of left) queues[index] = [...(queues[index] ?? []), queue];
  }
  const taken = new Set<number | undefined>();
  return Array.from(queues, (own, index) => {
    let first: number | undefined;
    for (const queue of own ?? []) {
      while (taken.has(queue.right[queue.start])) queue.start++;
      for (let at = queue.start; at < queue.right.length; at++) {
        const candidate = queue.right[at] ?? 0;
        if (first !== undefined && candidate > first) break;
        if (!taken.has(candidate) && fits(index, candidate)) first = candidate;
      }
    }
    if (first !== undefined) taken.add(first);
    return first;
  });
}

/** The members of each side that `fit` at least one of the other. No pair is tried twice. */
export function matched(
  groups: readonly Group[],
  fits: (left: number, right: number) => boolean,
): { left: Set<number>; right: Set<number> } {
  const found = { left: new Set<number>(), right: new Set<number>() };
  for (const { left, right } of groups) {
    const tried = left.map((index) => {
      const at = right.findIndex((candidate) => fits(index, candidate));
      if (at < 0) return right.length;
      found.left.add(index);
      found.right.add(right[at] ?? 0);
      return at;
    });
    right.forEach((candidate, at) => {
      if (found.right.has(candidate)) return;
      if (left.some((index, row) => at > (tried[row] ?? 0) && fits(index, candidate)))
        found.right.add(candidate);
    });
  }
  return found;
}
