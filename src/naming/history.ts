import { TfmuxError } from "../base/index.js";
import { compareText } from "../cty/index.js";
import type { Block } from "../schema/index.js";
import { append, assignTokens, findEarlier, tokensOf } from "./assign-tokens.js";
import {
  entryOf,
  type History,
  type HistoryEntry,
  type HistoryProvider,
  type Offer,
  type Offered,
  type PastToken,
  type Published,
  type PublishedShapes,
  type PublishedType,
  type RetiredRoute,
  retiredKey,
} from "./history-types.js";
import { droppedOutputs, formerNames, withKept } from "./kept.js";
import { layoutFromJson, layoutOf, layoutToJson } from "./layout.js";
import { resourceMapping } from "./mapping.js";
import { NAMED_KINDS, type NamedKind, parseToken, tokenKey } from "./tokens.js";

/** The outcome of publishing a package. */
export interface Publication {
  readonly history: History;
  readonly published: Published;
  /** The releases that only retired routes use. */
  readonly retiredProviders: readonly HistoryProvider[];
}

/**
 * Decides a package's tokens and shapes, keeping those that it published before. Publishing the same offer
 * again changes nothing.
 */
export function publish(offer: Offer, previous: History | undefined): Publication {
  const earlier = findEarlier(offer.types, previous);
  const tokens = assignTokens(offer.types, earlier, previous);
  const holders = new Map([...tokens].map(([offered, token]) => [token, offered]));
  const sameMajor = previous?.major === offer.major;
  const shapesOf = (block: Block | undefined, before: PublishedShapes | undefined): PublishedShapes => {
    if (!block) return {};
    const { layout, overrides } = layoutOf(block, layoutFromJson(sameMajor ? before?.shapes : undefined));
    return { shapes: layoutToJson(layout), pinned: layoutToJson(overrides) };
  };

  const names = new Map(Object.entries(previous?.resources ?? {}).map(([name, entry]) => [entry, name]));
  const entries = new Map<Offered, HistoryEntry>();
  for (const [offered, token] of tokens) {
    const before = earlier.get(offered);
    const all = before && previous ? [...(before.past ?? []), { ...before, major: previous.major }] : [];
    const past = all
      .filter(
        (item) => !holders.has(item.token) && (offered.kind === "resources" || item.major === offer.major),
      )
      .map((item): PastToken => ({ token: item.token, major: item.major }));
    const kept = sameMajor && before ? keptProperties(offer, offered, names.get(before) ?? "", before) : {};
    entries.set(offered, {
      token,
      provider: offered.provider,
      type: offered.type === offered.name ? undefined : offered.type,
      past: nonEmpty(past),
      ...shapesOf(offered.block && withKept(offered.block, kept.kept), before),
      ...kept,
    });
  }

  const { retired, frozen } = retire(offer, previous, new Set(earlier.values()), holders);
  const byKind = <T>(make: (kind: NamedKind, own: [Offered, HistoryEntry][]) => [string, T][]) => {
    const ofKind = (kind: NamedKind) => [...entries].filter(([offered]) => offered.kind === kind);
    return Object.fromEntries(NAMED_KINDS.map((kind) => [kind, sortedRecord(make(kind, ofKind(kind)))]));
  };
  const config = shapesOf(offer.config, previous?.config);
  const current = [...offer.providers].map(([key, { stored }]): [string, HistoryProvider] => [key, stored]);
  const history: History = {
    major: offer.major,
    providers: sortedRecord([...current, ...frozen]) ?? {},
    config: config.shapes && config,
    ...byKind<HistoryEntry>((kind, own) => [
      ...own.map(([{ name }, entry]): [string, HistoryEntry] => [name, entry]),
      ...(kind === "resources" ? retired : []),
    ]),
  };

  const extract = createExtractor(offer, history, holders);
  const routes = retired.flatMap(([name, entry]) => {
    const route: RetiredRoute = { provider: entry.provider, type: entry.type ?? name, pinned: entry.pinned };
    return tokensOf(entry).map((token): [string, RetiredRoute] => [token, route]);
  });
  return {
    history,
    published: {
      config: config.pinned,
      ...byKind((_, own) => own.flatMap(([offered, entry]) => extract(offered, entry))),
      retired: sortedRecord(routes),
    },
    retiredProviders: Object.values(sortedRecord([...frozen]) ?? {}),
  };
}

function keptProperties(
  offer: Offer,
  { kind, block, type, prefix }: Offered,
  name: string,
  before: HistoryEntry,
): Pick<HistoryEntry, "kept" | "names"> {
  if (kind !== "resources" || !block) return {};
  const earlier = offer.publishedBlock?.(name, before);
  if (!earlier && !before.kept) return { names: before.names };
  const own = { packageName: offer.name, type, prefix: prefix || offer.name };
  const layout = layoutFromJson(before.shapes);
  const published = resourceMapping(
    earlier ?? block,
    { ...own, type: before.type ?? name },
    layout,
    before.names,
  );
  return {
    kept: droppedOutputs(withKept(earlier ?? block, before.kept), block),
    names: formerNames(published, resourceMapping(block, own, layout)),
  };
}

/**
 * Finds the resource types that are no longer served, and for each a provider that can still delete its
 * resources.
 */
function retire(
  offer: Offer,
  previous: History | undefined,
  continued: ReadonlySet<HistoryEntry>,
  served: ReadonlyMap<string, Offered>,
): { retired: [string, HistoryEntry][]; frozen: Map<string, HistoryProvider> } {
  const retired: [string, HistoryEntry][] = [];
  const frozen = new Map<string, HistoryProvider>();
  for (const [name, entry] of Object.entries(previous?.resources ?? {})) {
    const owner = entryOf(previous?.providers, entry.provider);
    if (continued.has(entry) || !owner || tokensOf(entry).every((token) => served.has(token))) continue;
    const { address, fingerprint } = owner.release;
    const heir = [...offer.providers].find(
      ([
        key,
        {
          stored: { release },
          offers,
        },
      ]) =>
        address === release.address &&
        (key === entry.provider || fingerprint === release.fingerprint) &&
        offers(entry.type ?? name),
    );
    const provider =
      heir?.[0] ?? (entry.provider.includes("@") ? entry.provider : retiredKey(entry.provider, fingerprint));
    if (!heir) frozen.set(provider, owner);
    const { token, type, past } = entry;
    const { shapes, pinned }: PublishedShapes = previous?.major === offer.major ? entry : {};
    retired.push([name, { token, provider, type, retired: true, past, shapes, pinned }]);
  }
  return { retired, frozen };
}

/**
 * Returns a function that reduces a history entry to what the runtime could not derive from the schema, which
 * is often nothing.
 */
function createExtractor(
  offer: Offer,
  history: History,
  holders: ReadonlyMap<string, Offered>,
): (offered: Offered, entry: HistoryEntry) => [string, PublishedType][] {
  const taken = new Set([...holders.keys()].map(tokenKey));
  const claim = ({ token, major }: PastToken): boolean => {
    if (major !== offer.major || parseToken(token).packageName !== offer.name) return false;
    return !taken.has(tokenKey(token)) && Boolean(taken.add(tokenKey(token)));
  };
  const byType = new Map<string, HistoryEntry[]>();
  for (const [name, entry] of Object.entries(history.resources ?? {}))
    append(byType, entry.type ?? name, entry);

  const aliasesOf = (offered: Offered, past: readonly PastToken[]): string[] => {
    const isClone = (token: string): boolean => holders.get(token)?.type === offered.type;
    const inUse = offered.previousTokens?.find((token) => isClone(token) && holders.get(token) !== offered);
    if (inUse) {
      throw new TfmuxError(
        "manifest",
        `resources.${offered.name} lists "${inUse}" under \`previousTokens\`, but ${holders.get(inUse)?.name} is still served under it. Stop serving that, or move single resources with the \`aliases\` resource option.`,
      );
    }
    const moved = (offered.movedFrom ?? []).flatMap(({ type, token }) => [
      ...((holders.get(token)?.type ?? type) === type ? [token] : []),
      ...(byType.get(type)?.flatMap(tokensOf) ?? []),
    ]);
    const all = [...past.map(({ token }) => token), ...(offered.previousTokens ?? []), ...moved];
    return [...new Set(all)].filter((token) => !isClone(token));
  };

  return (offered, { token, past = [], pinned, kept, names }) => {
    const extract: PublishedType = {
      token: offered.token || token === offered.defaultToken ? undefined : token,
      aliases: offered.kind === "resources" ? nonEmpty(aliasesOf(offered, past)) : undefined,
      legacy: nonEmpty(past.filter(claim).map((item) => item.token)),
      pinned,
      kept,
      names,
    };
    return Object.values(extract).some(Boolean) ? [[offered.name, extract]] : [];
  };
}

function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function sortedRecord<T>(entries: [string, T][]): Record<string, T> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b))) : undefined;
}
