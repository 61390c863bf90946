import { entryOf, type History } from "./history-types.js";
import { NAMED_KINDS } from "./tokens.js";

/**
 * Lists the differences between two histories that programs would notice, one per line. A change of release
 * is not one.
 */
export function describeChanges(before: History, after: History): string[] {
  const changes = before.major === after.major ? [] : [`the major version is now ${after.major}`];
  const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  if (differ(before.config?.shapes, after.config?.shapes)) changes.push("the configuration has other blocks");
  for (const kind of NAMED_KINDS) {
    for (const name of new Set(Object.keys({ ...before[kind], ...after[kind] }))) {
      const [was, is] = [before, after].map((history) => {
        const entry = entryOf(history[kind], name);
        return entry?.retired ? undefined : entry;
      });
      if (was && !is) changes.push(`${kind}.${name} is no longer served`);
      else if (is && !was) changes.push(`${kind}.${name} is new`);
      else if (was?.token !== is?.token) changes.push(`${kind}.${name} now has the token ${is?.token}`);
      else if (differ(was?.shapes, is?.shapes)) changes.push(`${kind}.${name} has other blocks`);
    }
  }
  return changes;
}
