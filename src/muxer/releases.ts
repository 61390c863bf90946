/**
 * Releases of one provider share one configuration. A release that missed a setting would run with its default,
 * which may be another account, so a setting that cannot reach every release is refused.
 */
import {
  bare,
  compareText,
  isArray,
  isMap,
  isNull,
  isUnknown,
  type ObjectValue,
  type Value,
} from "../cty/index.js";
import { type Block, mapObjects, nestedAt } from "../schema/index.js";
import type { Member, Release } from "./types.js";

export const isSameRelease = (a: Pick<Release, "address" | "fingerprint">, b: Release): boolean =>
  a.address === b.address && a.fingerprint === b.fingerprint;

/**
 * Whether two members are releases of one provider. Local files and forks may differ in address, so a shared
 * type counts too.
 */
export function isSameProvider(a: Member, b: Member): boolean {
  // A patch is configured through the provider that it wraps.
  if (a.isPatch || b.isPatch) return a === b;
  // One release under two configuration keys is two instances of it, which are meant to differ.
  if (a.release.address === b.release.address)
    return a.configKey === b.configKey || a.release.fingerprint !== b.release.fingerprint;
  return (
    a.configKey === b.configKey && [...a.schema.resources.keys()].some((type) => b.schema.resources.has(type))
  );
}

/** A release's major, minor and patch numbers. Empty if it has only a content hash. */
const numbersOf = ({ release }: Member): number[] =>
  /^(\d+)\.(\d+)\.(\d+)/.exec(release.version)?.slice(1).map(Number) ?? [];

function newestFirst(a: Member, b: Member): number {
  const [first, second] = [numbersOf(a), numbersOf(b)];
  const byVersion = first.map((number, at) => (second[at] ?? number) - number).find(Boolean);
  return byVersion ?? (a.key.length - b.key.length || compareText(a.key, b.key));
}

/** The members that are releases of a member's provider. The first is the main one, whose settings the others share. */
export function releasesOf(member: Member, members: readonly Member[]): Member[] {
  const rank = ({ layers }: Member): number => (layers?.main ? 0 : 1);
  const found = members
    .filter((other) => isSameProvider(member, other))
    .sort((a, b) => rank(a) - rank(b) || newestFirst(a, b));
  return found.includes(member) ? found : [...found, member];
}

/** The dotted names of the settings that have a value in a layer, such as `proxy` and `proxy.user`. */
export function settingsIn(block: Block, layer: ObjectValue): Set<string> {
  const names = new Set<string>();
  for (const [name, given] of layer) {
    const [value, nested] = [bare(given), nestedAt(block, name)];
    // An unknown value may turn out to be null, so it is checked only once it is known.
    if (isNull(value) || isUnknown(value)) continue;
    names.add(name);
    if (!nested || !(isMap(value) || isArray(value))) continue;
    for (const item of isMap(value) && nested.nesting !== "map" ? [value] : value.values())
      if (isMap(item)) for (const inner of settingsIn(nested.block, item)) names.add(`${name}.${inner}`);
  }
  return names;
}

/** A layer without the settings that have these dotted names. */
export function withoutSettings(block: Block, layer: ObjectValue, names: readonly string[]): ObjectValue {
  if (names.length === 0) return layer;
  const kept = [...layer].filter(([name]) => !names.includes(name));
  return new Map(
    kept.map(([name, value]) => {
      const nested = nestedAt(block, name);
      const within = names.flatMap((one) => (one.startsWith(`${name}.`) ? [one.slice(name.length + 1)] : []));
      if (!nested || within.length === 0) return [name, value];
      const inner = (item: Value): Value =>
        isMap(item) ? withoutSettings(nested.block, item, within) : item;
      return [
        name,
        isMap(value) && nested.nesting !== "map" ? inner(value) : mapObjects(nested, value, inner),
      ];
    }),
  );
}

/** A setting that the release `given` gets, and the release `missing` would not. */
export interface Gap {
  readonly setting: string;
  readonly given: Member;
  readonly missing: Member;
}

/** The error message for such a setting, with the edits of the manifest that would fix it. */
export function describeGap({ setting, given, missing }: Gap): string {
  const own = setting
    .split(".")
    .reduce<Block | boolean | undefined>(
      (block, name) =>
        typeof block === "object" && (nestedAt(block, name)?.block ?? block.attributes.has(name)),
      missing.schema.provider.block,
    );
  const without = `add \`without: [${[...(missing.layers?.without ?? []), setting].join(", ")}]\` to the provider "${missing.key}" in the manifest`;
  const start = `The setting \`${setting}\` would reach the provider "${given.key}" but not "${missing.key}", which is a release of the same provider`;
  return own
    ? `${start}, so the two could work in different accounts. Give it to "${missing.key}" too, with the same value or its own. If that release is meant to run without it, ${without}.`
    : `${start} and has no such setting, so the two could work in different accounts. Give "${missing.key}" that release's equivalent setting, if it has one, and then ${without}.`;
}
