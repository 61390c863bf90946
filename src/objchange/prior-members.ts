import { groupBy } from "../base/group-by.js";
import {
  attributeOf,
  bare,
  equals,
  hash,
  inSetOrder,
  isArray,
  isMap,
  isNull,
  isUnknown,
  type Type,
  unknown,
  unwrap,
  type Value,
} from "../cty/index.js";
import { type Block, impliedType, isSingle, type NestedBlock, nestedAt } from "../schema/index.js";
import {
  type Column,
  candidateGroups,
  type Group,
  isContested,
  pairFirst,
  type State,
} from "./candidates.js";

/**
 * For each configured member of a set, the prior member that it continues, if any. Members have no identity, so
 * this is a guess, and it has to be Terraform's guess: in set order, each takes the first unused prior member
 * that it could have produced.
 */
export function priorMembers(
  block: Block,
  prior: readonly Value[],
  config: readonly Value[],
): Map<Value, Value> {
  const groupsOf = (configured: readonly Value[], stored: readonly Value[]): Group[] =>
    candidateGroups(
      configured,
      stored,
      (member, root, state) => describe(block, member, root, state, true),
      (member, root, state) => describe(block, member, root, state, false),
    ).flatMap((group) => splitByKeys(block, group, configured, stored));
  let [configured, stored] = [config, prior];
  const fits = (c: number, p: number): boolean =>
    couldProduce(block, configured[c] ?? null, stored[p] ?? null);
  let groups = groupsOf(configured, stored);
  if (isContested(groups, fits)) {
    [configured, stored] = [inSetOrder(impliedType(block), config), inSetOrder(impliedType(block), prior)];
    groups = groupsOf(configured, stored);
  }
  const pairs = new Map<Value, Value>();
  pairFirst(groups, fits).forEach((p, c) => {
    if (p !== undefined) pairs.set(configured[c] ?? null, stored[p] ?? null);
  });
  return pairs;
}

/**
 * Whether all that `prior` holds is either in `config` or computed and unset there. Only the prior is searched,
 * so a configuration with further nested objects still qualifies. Sets inside a member must be equal.
 */
export function couldProduce(block: Block, config: Value, prior: Value): boolean {
  if (!isMap(prior)) return true;
  if (isNull(config)) return prior.size === 0;
  for (const [name, { type, nested, computed }] of block.attributes) {
    const [given, stored] = [attributeOf(config, name), attributeOf(prior, name)];
    if (nested) {
      if (!couldProduceAll(nested, given, stored)) return false;
    } else if (!(computed && leavesOpen(type, given)) && !equals(type, given, stored)) return false;
  }
  for (const [name, nested] of block.blocks) {
    if (!couldProduceAll(nested, attributeOf(config, name), attributeOf(prior, name))) return false;
  }
  return true;
}

function couldProduceAll({ nesting, block }: NestedBlock, config: Value, prior: Value): boolean {
  if (nesting === "set") return equals({ kind: "set", element: impliedType(block) }, config, prior);
  if (isSingle(nesting)) return couldProduce(block, config, prior);
  if (!isArray(prior) && !isMap(prior)) return true;
  for (const [key, member] of prior.entries()) {
    const given = isUnknown(config) ? unknown : memberAt(config, key);
    if (given === undefined || !couldProduce(block, given, member)) return false;
  }
  return true;
}

/** The member of a list or map under an index or key. */
export function memberAt(collection: Value, key: string | number): Value | undefined {
  if (typeof key === "number") return isArray(collection) ? collection[key] : undefined;
  return isMap(collection) ? collection.get(key) : undefined;
}

/** Whether a computed attribute's configuration accepts any prior value. That of a set never does. */
function leavesOpen(type: Type, config: Value): boolean {
  return bare(config) === null && unwrap(type, config)[0].kind !== "set";
}

/** The path of each object in a member's nested maps. `undefined` stands for what is unknown, and so may be any. */
function* keysIn(block: Block, object: Value, prefix = ""): Iterable<string | undefined> {
  if (isUnknown(object)) yield undefined;
  for (const [name, member] of isMap(object) ? object : []) {
    const nested = nestedAt(block, name);
    if (!nested || nested.nesting === "set") continue;
    if (isSingle(nested.nesting) || isUnknown(member))
      yield* keysIn(nested.block, member, `${prefix}${name}.`);
    else if (isArray(member) || isMap(member)) {
      for (const [key, item] of member.entries()) {
        const path = `${prefix}${name}${JSON.stringify([key])}`;
        if (nested.nesting === "map") yield path;
        yield* keysIn(nested.block, item, path);
      }
    }
  }
}

/** A configuration has to have each key that its prior has, and may have more, so no column can tell them apart. */
function splitByKeys(block: Block, group: Group, config: readonly Value[], prior: readonly Value[]): Group[] {
  if (group.left.length === 1 || group.right.length === 1) return [group];
  const holders = new Map(groupBy(group.left, (index) => [...new Set(keysIn(block, config[index] ?? null))]));
  const count = (key: string | undefined): number => holders.get(key)?.length ?? 0;
  const rarest = (index: number): string | undefined =>
    [...keysIn(block, prior[index] ?? null)].sort((a, b) => count(a) - count(b))[0];
  return groupBy(group.right, (index) => [rarest(index)]).flatMap(([key, right]) => {
    if (key === undefined) return { left: group.left, right };
    const left = [...new Set([...(holders.get(key) ?? []), ...(holders.get(undefined) ?? [])])].sort(
      (a, b) => a - b,
    );
    return left.length > 0 ? { left, right } : [];
  });
}

function describe(block: Block, object: Value, column: Column, state: State, isConfig: boolean): void {
  if (!isMap(object)) return;
  for (const [name, member] of object) {
    const attribute = block.attributes.get(name);
    const nested = attribute ? attribute.nested : block.blocks.get(name);
    const own = column.child(name);
    if (!nested || nested.nesting === "set") {
      if (!(isConfig && attribute?.computed && leavesOpen(attribute.type, member))) state(own, hash(member));
    } else if (isSingle(nested.nesting)) describe(nested.block, member, own, state, isConfig);
    else if (isArray(member) || isMap(member)) {
      for (const [key, item] of member.entries())
        describe(nested.block, item, own.child(key), state, isConfig);
    }
  }
}
