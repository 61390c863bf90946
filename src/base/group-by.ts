/** The items under each key, in order of first appearance. An item may have any number of keys. */
export function groupBy<T, K>(items: readonly T[], keysOf: (item: T) => readonly K[]): [K, T[]][] {
  const groups = new Map<K, T[]>();
  for (const item of items)
    for (const key of keysOf(item)) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  return [...groups];
}
