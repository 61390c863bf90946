import { defaultAddress } from "../../../assembly/index.js";
import type { ProviderRelease } from "../../../inventory/manifest.js";
import { shortSource } from "../../../inventory/state/origin.js";
import type { Entry, ManifestData, Section } from "../../../manifest/index.js";
import { RULE_KINDS, type RuleKind } from "../../../muxer/index.js";
import { firstFree } from "../../../naming/index.js";
import { assignShared, dropIdleRules, type Rules, rulesOf, simplifyRule } from "./rules.js";

/** A type that stays on an earlier release. */
export interface TypePin {
  readonly kind: RuleKind;
  readonly type: string;
  readonly release: ProviderRelease;
}

/** A request to move one provider of a manifest to another release. */
export interface ManifestMove {
  readonly data: ManifestData;
  /** The manifest's providers before the move, by key. */
  readonly providers: ReadonlyMap<string, ProviderRelease>;
  /** The key of the provider that moves. */
  readonly key: string;
  readonly to: ProviderRelease;
  /** The keys of that provider's earlier releases. Each is removed once nothing is pinned to it. */
  readonly earlier: ReadonlySet<string>;
  /**
   * Whether the rule with this pattern, which pins types to an earlier release, may move to the new release.
   */
  mayLift(kind: RuleKind, pattern: string): boolean;
}

/** A manifest after a move. */
export interface Draft {
  readonly data: ManifestData;
  readonly providers: ReadonlyMap<string, ProviderRelease>;
  /** The name of the alias that selects the `kept` release of `draftManifest`, if one was given. */
  readonly alias: string | undefined;
}

const ORIGIN_KEYS = ["source", "version", "path", "import"];

/**
 * Replaces the keys of a provider's entry that say where it comes from. The keys that remain keep their
 * order.
 */
function withOrigin(key: string, entry: Entry, { origin, pin }: ProviderRelease): Entry {
  const kept = Object.entries(entry).filter(([name]) => !ORIGIN_KEYS.includes(name) || name in origin);
  // A local file's default address comes from its key, so under another key it would seem to be another provider.
  // One that came from a key such as `my_shop` is not valid as an `address`, and cannot be kept.
  const needsAddress =
    pin.kind !== "source" &&
    !entry.address &&
    pin.address !== defaultAddress(key, pin.path) &&
    /\/[^/_.]+$/.test(pin.address);
  return {
    ...Object.fromEntries(kept),
    ...origin,
    ...(needsAddress && { address: shortSource(pin.address) }),
  };
}

/**
 * A manifest key for a release that is added beside `to`: `aws_5`, or `random_3_1_0` if both have one major
 * version.
 */
function keyForRelease({ member: { release }, pin }: ProviderRelease, to: ProviderRelease): string {
  const type = release.address.slice(release.address.lastIndexOf("/") + 1);
  if (pin.kind !== "source") return `${type}_old`;
  const [major] = release.version.split(".");
  const isOtherMajor = !to.member.release.version.startsWith(`${major}.`);
  return `${type}_${isOtherMajor ? major : release.version.replace(/\W/g, "_")}`;
}

/**
 * Rewrites a move so that the new release gets a key of its own. A patch names the provider that it wraps by
 * key, so if a patched type is to stay behind, the present key must keep the present release.
 */
function besidePatch(move: ManifestMove, present: ProviderRelease): ManifestMove {
  const { data, key: old, to, providers, earlier } = move;
  const [known] =
    [...providers].find(([, { member }]) => member.release.fingerprint === to.member.release.fingerprint) ??
    [];
  const key = known ?? firstFree(keyForRelease(to, present), (name) => providers.has(name), "_");
  const aliases = data.aliases && { aliases: withAliasConfigs(data.aliases, old, known ? [] : [key], []) };
  return {
    ...move,
    key,
    data: {
      ...data,
      ...aliases,
      providers: { ...data.providers, [key]: data.providers[known ?? old] ?? {} },
    },
    providers: new Map(providers).set(key, to),
    earlier: new Set([...earlier, old]),
  };
}

/**
 * Returns the manifest in which the provider has moved and the types in `pins` stay on their earlier
 * releases. If `kept` is given, the manifest also gets an alias that selects that release.
 */
export function draftManifest(move: ManifestMove, pins: readonly TypePin[], kept?: ProviderRelease): Draft {
  const { data, key, to, earlier } = move;
  const present = move.providers.get(key);
  const isPatch = ({ release }: TypePin): boolean =>
    release.member.release.fingerprint.startsWith(`${present?.member.release.fingerprint}+`);
  if (present && pins.some(isPatch))
    return draftManifest(
      besidePatch(move, present),
      pins.filter((pin) => !isPatch(pin)),
      kept,
    );
  const providers = new Map(move.providers).set(key, to);
  const entries = new Map(Object.entries(data.providers));
  const original = entries.get(key) ?? {};
  entries.set(key, withOrigin(key, original, to));
  const rules = rulesOf(data);

  const lifted = RULE_KINDS.flatMap((kind) =>
    [...rules[kind]].flatMap(([pattern, rule]) => {
      // A rule with `type` serves a type of the earlier release under another name, and exists to stay on
      // that release.
      if (!earlier.has(String(rule.provider)) || rule.type || !move.mayLift(kind, pattern)) return [];
      rules[kind].set(pattern, { ...rule, provider: key });
      return [[kind, pattern] as const];
    }),
  );

  const added: string[] = [];
  function holderOf(release: ProviderRelease): string {
    const { fingerprint } = release.member.release;
    let holder = [...earlier, ...added].find(
      (other) => providers.get(other)?.member.release.fingerprint === fingerprint,
    );
    if (holder === undefined) {
      holder = firstFree(keyForRelease(release, to), (name) => providers.has(name), "_");
      added.push(holder);
      providers.set(holder, release);
      entries.set(holder, withOrigin(holder, original, release));
    }
    return holder;
  }
  for (const { kind, type, release } of pins)
    rules[kind].set(type, { ...rules[kind].get(type), provider: holderOf(release) });

  const aliases = new Map(Object.entries(data.aliases ?? {}));
  const holder = kept && holderOf(kept);
  const alias =
    holder &&
    ([...aliases].find(([, entry]) => entry.provider === holder && !entry.config)?.[0] ??
      firstFree(holder.replace(/^.*?_(?=\d)/, "v"), (name) => aliases.has(name), "_"));
  if (alias) aliases.set(alias, { ...aliases.get(alias), provider: holder });

  const dropped = [...earlier].filter((other) => other !== holder && !isNeeded(other, move, rules));
  for (const other of dropped) {
    providers.delete(other);
    entries.delete(other);
  }

  const members = [...providers].map(([name, { member }]) => ({ ...member, key: name }));
  dropIdleRules(members, rules);
  assignShared(members, rules, { ...to.member, key });
  const isAlone = dropped.length > 0 && dropped.length === earlier.size && added.length === 0;
  const everyRule = RULE_KINDS.flatMap((kind) =>
    [...rules[kind].keys()].map((name) => [kind, name] as const),
  );
  for (const [kind, pattern] of [...lifted, ...(isAlone ? everyRule : [])])
    if (rules[kind].get(pattern)?.provider === key) simplifyRule(members, rules, kind, pattern);

  const result: Record<string, unknown> = { ...data, providers: Object.fromEntries(entries) };
  for (const kind of RULE_KINDS) {
    if (rules[kind].size > 0) result[kind] = Object.fromEntries(rules[kind]);
    else if (Object.keys(data[kind] ?? {}).length > 0) delete result[kind];
  }
  if (aliases.size > 0) result.aliases = withAliasConfigs(Object.fromEntries(aliases), key, added, dropped);
  return { data: result as ManifestData, providers, alias };
}

/** Whether a rule, an alias or a patch still names a provider. */
function isNeeded(key: string, { data, providers }: ManifestMove, rules: Rules): boolean {
  const entries = [
    ...RULE_KINDS.flatMap((kind) => [...rules[kind].values()]),
    ...Object.values(data.aliases ?? {}),
  ];
  const stem = `${providers.get(key)?.member.release.fingerprint}+`;
  return (
    entries.some(({ provider }) => provider === key) ||
    [...providers.values()].some(({ member }) => member.release.fingerprint.startsWith(stem))
  );
}

/**
 * Gives each added release the configuration that an alias has for `key`, and removes that of each dropped
 * release. An alias configures providers by key, and a pinned type must keep running under the same
 * configuration.
 */
function withAliasConfigs(
  aliases: Section,
  key: string,
  added: readonly string[],
  dropped: readonly string[],
): Section {
  const changed = Object.entries(aliases).map(([name, alias]) => {
    if (!alias.config) return [name, alias];
    const configs = new Map(Object.entries(alias.config));
    for (const other of configs.has(key) ? added : []) configs.set(other, configs.get(key));
    for (const other of dropped) configs.delete(other);
    return [name, { ...alias, config: Object.fromEntries(configs) }];
  });
  return Object.fromEntries(changed);
}
