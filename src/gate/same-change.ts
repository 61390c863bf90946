/** Compares the changes of two releases, whose schemas may differ. */
import {
  bare,
  dynamicType,
  isArray,
  isMap,
  isNumber,
  isUnknown,
  numberText,
  type Path,
  PathSet,
  selectorOf,
  type Value,
  valueAt,
} from "../cty/index.js";
import { type Change, isEmpty } from "./changes.js";

/** Calls `visit` with each text, number, boolean or unknown in a value, and the names that lead to it. */
function eachLeaf(value: Value, visit: (name: string, text: string) => void, name = ""): void {
  const content = bare(value);
  if (isMap(content)) for (const [key, item] of content) eachLeaf(item, visit, `${name}.${key}`);
  else if (isArray(content)) for (const item of content) eachLeaf(item, visit, name);
  else if (!isEmpty(content)) visit(name, leafText(content));
}

const leafText = (leaf: Value): string =>
  isUnknown(leaf) ? "?" : `=${isNumber(leaf) ? numberText(leaf) : String(leaf)}`;

/** Whether two planned values say the same. An unknown equals only an unknown, and all that is empty is alike. */
function isSameValue(first: Value, second: Value): boolean {
  const [a, b] = [bare(first), bare(second)];
  if (isMap(a) && isMap(b))
    return [...a.keys(), ...b.keys()].every((key) => isSameValue(a.get(key) ?? null, b.get(key) ?? null));
  if (isArray(a) && isArray(b))
    return a.length === b.length && a.every((item, index) => isSameValue(item, b[index] ?? null));
  if (isEmpty(a) || isEmpty(b)) return isEmpty(a) && isEmpty(b);
  return ![a, b].some((one) => isMap(one) || isArray(one)) && leafText(a) === leafText(b);
}

/** For each attribute name, how many times the changes add each value, less how many times they remove it. */
function tally(changes: readonly Change[]): Map<string, Map<string, number>> {
  const names = new Map<string, Map<string, number>>();
  for (const { path, before, after } of changes) {
    const start = path.map((step) => (typeof step === "number" ? "" : `.${selectorOf(step)}`)).join("");
    const count = (by: number) => (name: string, text: string) => {
      const counts = names.get(name) ?? new Map<string, number>();
      names.set(name, counts.set(text, (counts.get(text) ?? 0) + by));
    };
    eachLeaf(before, count(-1), start);
    eachLeaf(after, count(1), start);
  }
  return names;
}

const sizeOf = (value: Value): number => {
  const content = bare(value);
  return isArray(content) || isMap(content) ? [...content.values()].length : 0;
};

/**
 * Whether a change of a collection adds and removes only values that the other changes do. Members of a set have no
 * address, so they cannot be compared one by one. An attribute that only the serving release has may be added or
 * removed together with its member, and in no other way.
 */
function movesSameLeaves(change: Change, others: readonly Change[]): boolean {
  const theirs = tally(others);
  const grown = sizeOf(change.after) - sizeOf(change.before);
  const isWithin = (count: number, most: number): boolean =>
    count * (most - count) >= 0 && (count === 0 || most !== 0);
  return [...tally([change])].every(([name, counts]) => {
    const allowed = theirs.get(name);
    return [...counts].every(([text, count]) => isWithin(count, allowed ? (allowed.get(text) ?? 0) : grown));
  });
}

/** Whether a change of a collection adds only values that `given`, its configuration, has under the same names. */
function addsOnlyWhatIsGiven(change: Change, given: Value): boolean {
  const configured = tally([{ path: change.path, before: null, after: given }]);
  return [...tally([change])].every(([name, counts]) =>
    [...counts].every(([text, count]) => count <= 0 || text === "?" || configured.get(name)?.has(text)),
  );
}

/**
 * The collections of objects to which a plan adds a value that the configuration does not give. Such a collection
 * changes as a whole, so an edit of one attribute in it may carry an upgrade's change along.
 */
export function mixedChanges(changes: readonly Change[], givenAt: (path: Path) => Value): PathSet {
  const mixed = changes.filter((one) => one.compound && !addsOnlyWhatIsGiven(one, givenAt(one.path)));
  return PathSet.of(mixed.map(({ path }) => path));
}

const startsWith = (path: Path, start: Path): boolean =>
  start.length <= path.length && start.every((step, at) => selectorOf(step) === selectorOf(path[at] ?? ""));

/** Whether one of `others` changes the same path to the same planned value. */
export function isAmong(change: Change, others: readonly Change[]): boolean {
  const { path, before, after } = change;
  const around = others.find((other) => startsWith(path, other.path));
  if (around) {
    const planned = valueAt(dynamicType, around.after, path.slice(around.path.length));
    if (isSameValue(planned?.value ?? null, after)) return true;
  }
  const related = around ? [around] : others.filter((other) => startsWith(other.path, path));
  return related.length > 0 && sizeOf(before) + sizeOf(after) > 0 && movesSameLeaves(change, related);
}
