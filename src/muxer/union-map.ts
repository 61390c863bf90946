import { TfmuxError } from "../base/index.js";
import { quoteAll } from "./problems.js";

/** Options of `UnionMap.clone`. */
export interface CloneOptions<V> {
  /** Clone this sub-map's entry, even if another sub-map owns the key. */
  readonly from?: string | undefined;
  /** Derives the clone's value from the original's. By default they are the same. */
  readonly change?: (value: V) => V;
}

/**
 * Several named, mutable maps seen as one. It holds no entries of its own, so a change made to a sub-map shows at
 * once. A key that several sub-maps hold is a conflict until `assign` settles it; their order never decides.
 */
export interface UnionMap<V> extends Iterable<[string, V]> {
  /** The number of distinct keys. */
  readonly size: number;
  has(key: string): boolean;
  /** The owner's value. Like `ownerOf`, and iteration over entries, it throws on a conflict. */
  get(key: string): V | undefined;
  /** Each distinct key, once. */
  keys(): IterableIterator<string>;
  /** The name of the sub-map that owns the key. */
  ownerOf(key: string): string | undefined;
  /** The names of the sub-maps that hold the key. */
  holdersOf(key: string): string[];
  /** The keys that have several holders and no owner, with their holders. */
  conflicts(): Map<string, string[]>;
  /** Makes one of a key's holders its owner. */
  assign(key: string, owner: string): void;
  /** Writes to the key's owner. A new key has none, so `owner` must be given; giving it also assigns the key. */
  set(key: string, value: V, owner?: string): void;
  /** Removes the key from every sub-map. */
  delete(key: string): void;
  /**
   * Makes `newKey` a clone of `oldKey`.
   *
   * This is not `set(newKey, get(oldKey))`. A value does not say which sub-map it came from, and a new key has no
   * owner, so that would leave the caller to guess, and a wrong guess sends the alias's calls to a provider that
   * has never heard of the type, or to another release of it. `clone` writes into the sub-map that owns `oldKey`.
   *
   * It guarantees that `ownerOf(newKey) === ownerOf(oldKey)`, that the new entry carries the original's value
   * (and so its upstream name), and that no other entry or sub-map changes. The clone is an ordinary entry, so the
   * same holds for a clone of a clone. It fails, changing nothing, if `oldKey` is missing or in conflict, or if
   * any sub-map holds `newKey`.
   */
  clone(oldKey: string, newKey: string, options?: CloneOptions<V>): void;
}

/** Joins sub-maps, given by name. They are used in place, not copied. */
export function createUnionMap<V>(subMaps: ReadonlyMap<string, Map<string, V>>): UnionMap<V> {
  const assigned = new Map<string, string>();
  const names = [...subMaps.keys()].sort();

  function holdersOf(key: string): string[] {
    return names.filter((name) => subMaps.get(name)?.has(key));
  }

  /** The holders, or only the assigned one for as long as it holds the key. */
  function claimants(key: string): string[] {
    const owner = assigned.get(key);
    return owner !== undefined && subMaps.get(owner)?.has(key) ? [owner] : holdersOf(key);
  }

  function ownerOf(key: string): string | undefined {
    const owners = claimants(key);
    if (owners.length < 2) return owners[0];
    throw new TfmuxError("manifest", `"${key}" is offered by ${quoteAll(owners)}, and is assigned to none.`);
  }

  function subMapNamed(owner: string | undefined, key: string): Map<string, V> {
    const subMap = owner === undefined ? undefined : subMaps.get(owner);
    if (!subMap) throw new TfmuxError("not-found", `No provider owns "${key}".`);
    return subMap;
  }

  function holding(owner: string | undefined, key: string): Map<string, V> {
    const subMap = subMapNamed(owner, key);
    if (!subMap.has(key)) throw new TfmuxError("not-found", `"${owner}" does not offer "${key}".`);
    return subMap;
  }

  function distinctKeys(): Set<string> {
    const keys = new Set<string>();
    for (const subMap of subMaps.values()) for (const key of subMap.keys()) keys.add(key);
    return keys;
  }

  function get(key: string): V | undefined {
    const owner = ownerOf(key);
    return owner === undefined ? undefined : subMaps.get(owner)?.get(key);
  }

  return {
    get,
    ownerOf,
    holdersOf,
    has: (key) => holdersOf(key).length > 0,
    keys: () => distinctKeys().values(),
    get size() {
      return distinctKeys().size;
    },
    *[Symbol.iterator]() {
      for (const key of distinctKeys()) yield [key, get(key) as V];
    },
    conflicts() {
      const conflicts = new Map<string, string[]>();
      if (subMaps.size < 2) return conflicts;
      for (const key of distinctKeys()) {
        const owners = claimants(key);
        if (owners.length > 1) conflicts.set(key, owners);
      }
      return conflicts;
    },
    assign(key, owner) {
      holding(owner, key);
      assigned.set(key, owner);
    },
    set(key, value, owner) {
      subMapNamed(owner ?? ownerOf(key), key).set(key, value);
      if (owner !== undefined) assigned.set(key, owner);
    },
    delete(key) {
      for (const subMap of subMaps.values()) subMap.delete(key);
      assigned.delete(key);
    },
    clone(oldKey, newKey, { from, change = (value: V) => value } = {}) {
      const subMap = holding(from ?? ownerOf(oldKey), oldKey);
      const holders = holdersOf(newKey);
      if (holders.length > 0) {
        throw new TfmuxError(
          "manifest",
          `The name "${newKey}" is taken: it belongs to ${quoteAll(holders)}.`,
        );
      }
      subMap.set(newKey, change(subMap.get(oldKey) as V));
    },
  };
}
