/**
 * All pinned providers of a root share one manifest. This file takes one provider's part out of that
 * manifest, opens its releases, and puts the changed part back.
 */
import {
  assemble,
  type Definition,
  FORMAT,
  type LockedCode,
  manifestPart,
} from "../../../../assembly/index.js";
import { memoize, TfmuxError } from "../../../../base/index.js";
import { type Entry, editManifest, type ManifestData, parseManifest } from "../../../../manifest/index.js";
import { type Member, type Muxer, matcherOf, RULE_KINDS, type RuleKind } from "../../../../muxer/index.js";
import { sharedPrefix } from "../../../../naming/index.js";
import type { Context } from "../../../units/unit.js";
import { providerTypeIn, type RootManifest } from "./root-manifest.js";

const opened = memoize((_: Context) => new Map<string, Promise<Muxer>>());

/**
 * Assembles the providers with these keys. The muxer that it returns is already closed, so only its routes
 * and schemas can be used.
 */
export function openPart(
  context: Context,
  dir: string,
  address: string,
  { data, pins }: Pick<RootManifest, "data" | "pins">,
  keys: readonly string[],
): Promise<Muxer> {
  const { manifest } = parseManifest(editManifest("{}", "tfmux.yaml", data), "tfmux.yaml");
  const part = manifestPart(manifest, keys);
  const providers = part.providers.map(({ origin: _, ...entry }) => ({
    ...entry,
    pin: pins.get(entry.key) as LockedCode,
  }));
  const definition: Definition = { ...part, format: FORMAT, providers };
  const name = JSON.stringify([definition, providers.some(({ pin }) => pin.kind !== "source") && dir]);
  async function open(): Promise<Muxer> {
    const muxer = await assemble(definition, {
      ...context.install,
      baseDir: dir,
      servedAs: providerTypeIn(address),
      isPart: true,
    });
    await muxer.close();
    return muxer;
  }
  const muxer = opened(context).get(name) ?? open();
  opened(context).set(name, muxer);
  return muxer;
}

const offered = (members: readonly Member[], kind: RuleKind): string[] =>
  members.flatMap(({ schema }) => [...schema[kind].keys()]);

/**
 * A manifest's data with only these providers and the rules that concern them. All aliases are kept, so that
 * a new alias cannot take the name of another provider's.
 */
export function takePart(data: ManifestData, members: readonly Member[]): ManifestData {
  const isOwn = (key: unknown): boolean => members.some((member) => member.key === key);
  const providers = Object.entries(data.providers);
  if (providers.every(([key]) => isOwn(key))) return data;
  const sections = RULE_KINDS.flatMap((kind) => {
    const names = offered(members, kind);
    const rules = Object.entries(data[kind] ?? {}).filter(([pattern, { provider, type = pattern }]) =>
      provider === undefined ? names.some(matcherOf(String(type))) : isOwn(provider),
    );
    return data[kind] ? [[kind, Object.fromEntries(rules)]] : [];
  });
  return {
    ...data,
    ...Object.fromEntries(sections),
    providers: Object.fromEntries(providers.filter(([key]) => isOwn(key))),
  };
}

/**
 * Replaces one provider's `*` rule with narrower rules that mean the same, for when another provider already
 * uses `*`.
 */
function narrowed(names: readonly string[], kind: RuleKind, rule: Entry, own: object): [string, Entry][] {
  const prefix = kind === "functions" ? undefined : sharedPrefix(names);
  const patterns = prefix ? [`${prefix}_*`] : names;
  return patterns.map((pattern) => [pattern, { ...rule, ...Reflect.get(own, pattern) }]);
}

/**
 * Returns the whole manifest with the part `before` replaced by `after`. `members` are the providers of
 * `after`.
 */
export function putPart(
  whole: ManifestData,
  before: ManifestData,
  after: ManifestData,
  members: readonly Member[],
): ManifestData {
  const result: Record<string, unknown> = { ...after };
  if (Object.keys(after.aliases ?? {}).length === 0 && whole.aliases) delete result.aliases;
  for (const section of ["providers", ...RULE_KINDS] as const) {
    const own = after[section] ?? {};
    const entries = new Map(
      Object.entries(whole[section] ?? {}).filter(([name]) => !Object.hasOwn(before[section] ?? {}, name)),
    );
    const others = new Set(entries.keys());
    for (const [name, entry] of Object.entries(own)) {
      const owner = members.filter(({ key }) => key === entry.provider);
      const isWide = name === "*" && section !== "providers" && others.has(name);
      for (const [pattern, rule] of isWide
        ? narrowed(offered(owner, section), section, entry, own)
        : [[name, entry] as const]) {
        if (others.has(pattern))
          throw new TfmuxError(
            "usage",
            `Two providers of this root each need "${pattern}" under \`${section}\` in the manifest that they share. Lift the pin of one before you pin the other.`,
          );
        entries.set(pattern, rule);
      }
    }
    if (entries.size > 0 || section === "providers") result[section] = Object.fromEntries(entries);
    else if (Object.keys(whole[section] ?? {}).length > 0) delete result[section];
  }
  return result as ManifestData;
}
