import { TfmuxError } from "../base/index.js";
import { entryOf, type History, type HistoryEntry, type Offered } from "./history-types.js";
import { firstFree } from "./names.js";
import { NAMED_KINDS, parseToken, tokenKey, withMember } from "./tokens.js";

/** Every token that an entry has had, oldest first. */
export function tokensOf({ token, past = [] }: HistoryEntry): string[] {
  return [...past.map((earlier) => earlier.token), token];
}

/**
 * The entry that each name continues. A new name continues one that vanishes at the same moment if it takes its
 * token, or if they are each other's only match in provider and type: that is a rename.
 */
export function findEarlier(
  types: readonly Offered[],
  history: History | undefined,
): Map<Offered, HistoryEntry> {
  const earlier = new Map<Offered, HistoryEntry>();
  for (const kind of NAMED_KINDS) {
    const vanished = new Map(Object.entries(history?.[kind] ?? {}));
    const fresh = new Map<string, Offered[]>();
    for (const offered of types.filter((type) => type.kind === kind)) {
      const entry = entryOf(history?.[kind], offered.name);
      vanished.delete(offered.name);
      if (entry) earlier.set(offered, entry);
      else append(fresh, `${offered.provider} ${offered.type}`, offered);
    }
    const candidates = new Map<string, HistoryEntry[]>();
    for (const [name, entry] of vanished) {
      if (!entry.retired) append(candidates, `${entry.provider} ${entry.type ?? name}`, entry);
    }
    for (const [route, entries] of candidates) {
      const names = fresh.get(route) ?? [];
      for (const offered of names) {
        const isOnlyMatch = names.length === 1 && entries.length === 1;
        const entry = entries.find(({ token }) => isOnlyMatch || token === offered.token);
        if (entry) earlier.set(offered, entry);
      }
    }
  }
  return earlier;
}

/** Adds an item to the list under a key. */
export function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/**
 * Gives every name a token of its own. The manifest's choices come first, then what was published; a new name
 * whose default is taken gains `V2`, `V3`..., so it never displaces an older one or inherits another type's stacks.
 */
export function assignTokens(
  types: readonly Offered[],
  earlier: ReadonlyMap<Offered, HistoryEntry>,
  history: History | undefined,
): Map<Offered, string> {
  const tokens = new Map<Offered, string>();
  const holders = new Map<string, Offered>();
  const assign = (offered: Offered, token: string): void => {
    const holder = holders.get(tokenKey(token));
    if (holder) throw clash(holder, offered, token);
    holders.set(tokenKey(token), offered);
    tokens.set(offered, token);
  };

  for (const offered of types) if (offered.token) assign(offered, offered.token);
  for (const offered of types) {
    const token = earlier.get(offered)?.token;
    if (!offered.token && token && isVariant(token, offered.defaultToken)) assign(offered, token);
  }

  const usedBy = new Map<string, string>();
  for (const [name, entry] of Object.entries(history?.resources ?? {})) {
    for (const token of tokensOf(entry)) usedBy.set(token, entry.type ?? name);
  }
  // The engine refuses a member of the index module that is named like another module.
  const modules = new Set(
    types.map((type) => parseToken(type.token ?? type.defaultToken).module.toLowerCase()),
  );
  modules.delete("index");

  for (const offered of types) {
    if (tokens.has(offered)) continue;
    const rival = holders.get(tokenKey(offered.defaultToken));
    if (rival?.token && rival.token !== earlier.get(rival)?.token) throw clash(rival, offered, rival.token);
    const { module, member } = parseToken(offered.defaultToken);
    const related = [offered.type, ...(offered.movedFrom ?? []).map(({ type }) => type)];
    const free = firstFree(member, (candidate) => {
      const token = withMember(offered.defaultToken, candidate);
      return (
        holders.has(tokenKey(token)) ||
        !related.includes(usedBy.get(token) ?? offered.type) ||
        (module === "index" && modules.has(candidate.toLowerCase()))
      );
    });
    assign(offered, withMember(offered.defaultToken, free));
  }
  return tokens;
}

function isVariant(token: string, base: string): boolean {
  const suffix = /V\d+$/.exec(token)?.[0] ?? "";
  return token === base || token === withMember(base, parseToken(base).member + suffix);
}

function clash(first: Offered, second: Offered, token: string): TfmuxError {
  return new TfmuxError(
    "manifest",
    `${first.kind}.${first.name} and ${second.kind}.${second.name} would share the token "${token}" (Pulumi ignores case, and what lies between "/" and ":"). Give one of them another \`token\`.`,
  );
}
