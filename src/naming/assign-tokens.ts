import { TfmuxError } from "../base/index.js";
import { entryOf, type History, type HistoryEntry, type Offered } from "./history-types.js";
import { firstFree } from "./names.js";
import { NAMED_KINDS, parseToken, tokenKey, withMember } from "./tokens.js";

/** Every token that an entry has had, oldest first. */
export function tokensOf({ token, past = [] }: HistoryEntry): string[] {
  return [...past.map((earlier) => earlier.token), token];
}

/**
 * Finds each type's entry in the history. A new name counts as a rename of one that has just gone, and
 * inherits its entry, if both have the same provider and upstream type, and it either takes the old token or
 * is the only such match.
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
 * Gives every type a unique token. Tokens from the manifest are assigned first, and then those that were
 * published before. A new type whose default token is taken gets the suffix `V2`, `V3` and so on, so that it
 * never takes over another type's resources.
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
