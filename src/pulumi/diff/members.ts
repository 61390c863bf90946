import { memoize } from "../../base/index.js";
import {
  bare,
  isArray,
  isMap,
  type ObjectValue,
  pairEqual,
  type Type,
  Unknown,
  unknown,
  type Value,
} from "../../cty/index.js";
import { pairCompatible } from "../../objchange/index.js";

/** A member of a list or set that differs, by its index in each version. It lacks one side if added or deleted. */
export interface MemberChange {
  readonly prior?: number;
  readonly planned?: number;
  /** The planned member's index in the program's inputs, or else an unused index at which to show it. */
  readonly shown?: number;
}

type Members = readonly Value[];
type Pairs = (number | undefined)[];

/** The indexes from `start` up to `end`. */
function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, offset) => start + offset);
}

/**
 * Pairs the members of two lists by index. An equal tail is left out, so that one insertion or removal is one
 * change.
 */
export function listChanges(
  prior: number,
  planned: number,
  same: (prior: number, planned: number) => boolean,
): MemberChange[] {
  const shorter = Math.min(prior, planned);
  let [head, tail] = [0, 0];
  while (prior !== planned && head < shorter && same(head, head)) head++;
  while (prior !== planned && head + tail < shorter && same(prior - tail - 1, planned - tail - 1)) tail++;
  return range(head, Math.max(prior, planned) - tail).map((index) => ({
    ...(index < prior - tail && { prior: index }),
    ...(index < planned - tail && { planned: index, shown: index }),
  }));
}

/**
 * Pairs the members of two sets by value. A new member is paired with an old one that it may equal once it is
 * known, or else with the old one at its index, since the engine shows old and new values side by side.
 */
export function setChanges(type: Type, prior: Members, config: Members, planned: Members): MemberChange[] {
  const kept = pairEqual(type, planned, prior);
  const fresh = unpaired(kept);
  const gone = untaken(kept, prior.length);
  const positions = fresh.length > 0 ? programIndexes(type, config, planned) : [];
  const isEdit = fresh.length === 1 && gone.length === 1 && positions[fresh[0] ?? 0] === gone[0];
  const settled = (members: Members, indexes: number[]): Value[] =>
    indexes.map((i) => blanksAsNull(members[i] ?? null));
  const alike = isEdit ? [] : pairCompatible(type, settled(planned, fresh), settled(prior, gone));

  const left = new Set(untaken(alike, gone.length).map((at) => gone[at]));
  const changes = fresh.map((index, at): MemberChange => {
    const [shown, twin] = [positions[index], alike[at]];
    const before = twin !== undefined ? gone[twin] : left.delete(shown) ? shown : undefined;
    return { prior: before, planned: index, shown };
  });
  return [...changes, ...[...left].map((index) => ({ prior: index }))];
}

/**
 * For each planned member, the index of the configured member that it came from. Any others get indexes after
 * those.
 */
function programIndexes(type: Type, config: Members, planned: Members): number[] {
  const sources = pairEqual(type, planned, config);
  const open = unpaired(sources);
  // A configured member that sets more attributes matches fewer planned ones, so it is paired first.
  const unused = untaken(sources, config.length).sort(
    (a, b) => weight(config[b] ?? null) - weight(config[a] ?? null),
  );
  if (open.length > 1 || unused.length > 1) {
    const patterns = unused.map((index) => unsetAsUnknown(config[index] ?? null));
    pairCompatible(
      type,
      patterns,
      open.map((index) => planned[index] ?? null),
    ).forEach((at, which) => {
      if (at !== undefined) sources[open[at] ?? 0] = unused[which];
    });
  }
  // A member that the provider changed too much to be matched gets an unused index.
  const free = untaken(sources, config.length + planned.length).reverse();
  return sources.map((source) => source ?? free.pop() ?? 0);
}

function unpaired(pairs: Pairs): number[] {
  return range(0, pairs.length).filter((index) => pairs[index] === undefined);
}

function untaken(pairs: Pairs, count: number): number[] {
  const taken = new Set(pairs);
  return range(0, count).filter((index) => !taken.has(index));
}

/** Whether a value is null or empty. The legacy SDK does not keep the two apart. */
export function isBlank(value: Value): boolean {
  const content = bare(value);
  return (
    content === null ||
    content === "" ||
    (isArray(content) ? content.length === 0 : isMap(content) && content.size === 0)
  );
}

/** Replaces what is blank inside a value, at any depth. */
function replacingBlanks(replacement: Value): (value: Value) => Value {
  const inside = memoize(
    (container: Members | ObjectValue): Value =>
      isArray(container)
        ? container.map(replace)
        : new Map(
            [...container].map(([key, member]) => [key, isBlank(member) ? replacement : replace(member)]),
          ),
  );
  const replace = (value: Value): Value => (isArray(value) || isMap(value) ? inside(value) : value);
  return replace;
}

const blanksAsNull = replacingBlanks(null);
const unsetAsUnknown = replacingBlanks(unknown);

/** The number of values that are set inside a configured value. */
function weight(value: Value): number {
  if (isArray(value) || isMap(value)) return weightInside(value);
  return isBlank(value) || value instanceof Unknown ? 0 : 1;
}

const weightInside = memoize((container: Members | ObjectValue): number =>
  [...container.values()].reduce<number>((sum, member) => sum + weight(member), 0),
);
