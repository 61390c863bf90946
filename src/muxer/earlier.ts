/** Finds the release that wrote some state, which the manifest may no longer have. */
import { messageOf, TfmuxError } from "../base/index.js";
import { isSameRelease, releasesOf } from "./releases.js";
import type { Member, Release, Retired, Route, Writer } from "./types.js";

/** Opens a release that is not in the manifest, with the configuration of the provider `like`. */
export type OpenRelease = (release: Release, like: Member) => Promise<Member>;

/**
 * Returns a function that finds a release: in the manifest, in the name history, or else by opening it.
 * Results are cached.
 */
export function createReleaseFinder(
  members: readonly Member[],
  retired: readonly Retired[],
  open: OpenRelease | undefined,
): (release: Release, serving: Member) => Promise<Member> {
  async function find(release: Release, serving: Member): Promise<Member> {
    const nearestFirst = [serving, ...releasesOf(serving, members), ...members];
    const current = nearestFirst.find((member) => isSameRelease(member.release, release));
    if (current) return current;
    // A state must not be able to make tfmux run any program. It can only name another release of a provider
    // that the manifest has.
    const like = nearestFirst.find((member) => !member.isPatch && member.release.address === release.address);
    const kept = retired.find((entry) => isSameRelease(entry.release, release));
    const opening = kept ? kept.member() : like && open?.(release, like);
    const missing = (reason: string): TfmuxError =>
      new TfmuxError(
        "not-found",
        `The manifest does not have ${release.address} ${release.version}. ${reason}`.trim(),
      );
    if (!opening) throw missing("");
    return opening.catch((error: unknown) => {
      throw error instanceof TfmuxError && error.code !== "cancelled" ? missing(messageOf(error)) : error;
    });
  }
  // Failures are cached too, or each of a thousand resources would retry the same download.
  const found = new Map<string, Promise<Member>>();
  return (release, serving) => {
    const key = `${serving.key} ${release.address} ${release.fingerprint}`;
    if (!found.has(key)) found.set(key, find(release, serving));
    return found.get(key) as Promise<Member>;
  };
}

/**
 * Guesses which release wrote a state that does not say. That is the provider's `adoptedFrom`, if it is set.
 * Otherwise, if the manifest has several releases, it is the next older one that offers the type, or else the
 * serving one.
 */
export function presumedWriter({ owner, upstream }: Route, members: readonly Member[]): Writer | undefined {
  const isBeneath = ({ release }: Member): boolean =>
    owner.release.fingerprint.startsWith(`${release.fingerprint}+`);
  const own = (owner.isPatch && members.find(isBeneath)) || owner;
  const releases = releasesOf(own, members);
  const version = [own, ...releases].map(({ layers }) => layers?.adoptedFrom).find(Boolean);
  if (version !== undefined) {
    const listed = [own, ...releases].find(({ release }) => release.version === version);
    return { release: listed?.release ?? { ...own.release, version, fingerprint: version }, isStated: true };
  }
  if (releases.length === 1) return undefined;
  const older = releases
    .slice(releases.indexOf(own) + 1)
    .find(({ schema }) => schema.resources.has(upstream));
  return { release: (older ?? own).release, isStated: false };
}
