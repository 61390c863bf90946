import { type History, type HistoryEntry, type PastToken, retiredKey } from "./history-types.js";
import { NAMED_KINDS } from "./tokens.js";

/**
 * Merges the histories of two git branches, keeping every token of both. Where they differ, `ours` is the
 * current one.
 */
export function mergeHistories<H extends History>(ours: H, theirs: H): H {
  const major = Math.max(ours.major, theirs.major);
  const providers = { ...theirs.providers, ...ours.providers };
  /**
   * The key for the other branch's release of a provider. It is kept as retired, for the types that only it
   * has.
   */
  function keyOfTheirs(key: string): string {
    const [their, our] = [theirs.providers[key], ours.providers[key]];
    if (!their || !our || their.release.fingerprint === our.release.fingerprint) return key;
    const retired = retiredKey(key, their.release.fingerprint);
    providers[retired] = their;
    return retired;
  }

  function merged(our: HistoryEntry | undefined, their: HistoryEntry): HistoryEntry {
    if (!our) return { ...their, provider: keyOfTheirs(their.provider) };
    const past = new Map<string, PastToken>();
    for (const one of [
      ...(our.past ?? []),
      ...(their.past ?? []),
      { token: their.token, major: theirs.major },
    ])
      if (one.token !== our.token && one.major >= (past.get(one.token)?.major ?? 0)) past.set(one.token, one);
    const kept = (our.kept || their.kept) && { ...their.kept, ...our.kept };
    const names = (our.names || their.names) && { ...their.names, ...our.names };
    return { ...our, past: past.size > 0 ? [...past.values()] : undefined, kept, names };
  }

  const kinds = NAMED_KINDS.flatMap((kind) => {
    const entries = new Map(Object.entries(ours[kind] ?? {}));
    for (const [name, entry] of Object.entries(theirs[kind] ?? {}))
      entries.set(name, merged(entries.get(name), entry));
    return entries.size > 0
      ? [[kind, Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)))]]
      : [];
  });
  return { ...ours, major, providers, ...Object.fromEntries(kinds) };
}
