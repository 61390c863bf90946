/** Finds the release that wrote some state, which the manifest may no longer have. */
import { messageOf, TfmuxError } from "../base/index.js";
import { releasesOf } from "./releases.js";
import type { Member, Release, Retired, Route, Writer } from "./types.js";

/** Opens a release that the manifest does not have, to be configured like one that it has. */
export type OpenRelease = (release: Release, like: Member) => Promise<Member>;

const isSame = (a: Release, b: Release): boolean =>
  a.address === b.address && a.fingerprint === b.fingerprint;

/** Gives the member for a release: the manifest's, the history's, or one that is opened for the purpose, once. */
export function createReleaseFinder(
  members: readonly Member[],
  retired: readonly Retired[],
  open: OpenRelease | undefined,
): (release: Release, serving: Member) => Promise<Member> {
  async function find(release: Release, serving: Member): Promise<Member> {
    const nearestFirst = [serving, ...releasesOf(serving, members), ...members];
    const current = nearestFirst.find((member) => isSame(member.release, release));
    if (current) return current;
    // State is not trusted to name a program to run: only another release of a provider that the package has.
    const like = nearestFirst.find((member) => !member.isPatch && member.release.address === release.address);
    const kept = retired.find((entry) => isSame(entry.release, release));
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
  // A failure is kept too, or each of a thousand resources would try the same download.
  const found = new Map<string, Promise<Member>>();
  return (release, serving) => {
    const key = `${serving.key} ${release.address} ${release.fingerprint}`;
    if (!found.has(key)) found.set(key, find(release, serving));
    return found.get(key) as Promise<Member>;
  };
}

/**
 * The release that wrote state which does not say: the provider's `adoptedFrom`; or, where the manifest has several
 * releases, the next older one that offers the type, and the serving one if none does.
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
