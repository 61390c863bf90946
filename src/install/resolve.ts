import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { didYouMean, TfmuxError } from "../base/index.js";
import { formatAddress, parseSourceAddress } from "./address.js";
import { allows, newestFirst, parseConstraints } from "./constraints.js";
import { mergeHashes, overlap } from "./hashes.js";
import { isBorrowed, type Lock, readLock, writeLock } from "./lock.js";
import { checkPlatform, platformName } from "./platform.js";
import { binaryOf, type Session, withSession } from "./session.js";
import { describeBuild } from "./source.js";
import type { LockEntry, Requirement, ResolveOptions } from "./types.js";

interface Wanted {
  readonly name: string;
  readonly address: string;
  readonly constraint: string | undefined;
  /** The lock's entry for this provider, if it is for the same address. */
  readonly locked: LockEntry | undefined;
  readonly upgrade: boolean;
}

/**
 * Chooses and installs a release for each requirement, then updates the lock; if any of them fails, the lock stays as it was.
 * A locked version moves only on `upgrade`, and a locked release's hashes change only by `platforms`.
 */
export async function resolveReleases(
  requirements: ReadonlyMap<string, Requirement>,
  options: ResolveOptions = {},
): Promise<Map<string, LockEntry>> {
  checkOptions(requirements, options);
  const { lockFile, lockSection, upgrade = false, prune = false } = options;
  const entries = new Map<string, LockEntry>();
  if (requirements.size === 0 && !prune) return entries;

  const place = lockFile ? { lockFile, lockSection } : undefined;
  const lock: Lock = place ? readLock(place) : new Map();
  const borrows =
    place !== undefined && isBorrowed(place) && existsSync(join(dirname(place.lockFile), "tfmux.yaml"));
  const unclaimed = [...lock].filter(([name]) => !requirements.has(name));
  const next = new Map(prune ? [] : unclaimed);
  await withSession(options, async (session) => {
    for (const [name, { source, version: constraint }] of requirements) {
      const address = formatAddress(parseSourceAddress(source));
      const found = lock.get(name);
      // Another manifest's entry under the same name is no reason to refuse this one's version.
      const own =
        found && (!borrows || allows(parseConstraints(constraint), found.version)) ? found : undefined;
      const locked =
        own?.address === address
          ? own
          : inherited(
              unclaimed.map(([, entry]) => entry),
              address,
              constraint,
            );
      const wanted = {
        name,
        address,
        constraint,
        locked,
        upgrade: typeof upgrade === "boolean" ? upgrade : upgrade.includes(name),
      };
      const entry = await settle(wanted, options, session);
      entries.set(name, entry);
      if (entry.hashes.length > 0) next.set(name, entry);
    }
  });

  const changed = [...new Set([...lock.keys(), ...next.keys()])].filter(
    (name) => !isDeepStrictEqual(lock.get(name), next.get(name)),
  );
  if (changed.length > 0 && options.frozen) throw outOfDate(changed);
  if (!place || options.dryRun || options.frozen) return entries;
  if (changed.length > 0 || (entries.size > 0 && isBorrowed(place))) await writeLock(place, next);
  return entries;
}

async function settle(wanted: Wanted, options: ResolveOptions, session: Session): Promise<LockEntry> {
  const { name, address, constraint, locked, upgrade } = wanted;
  const constraints = parseConstraints(constraint);
  if (session.context.config.devOverrides.has(address)) {
    // A provider under development may have no release at all.
    const entry = locked ?? { address, version: "0.0.0", hashes: [] };
    await binaryOf(entry, session);
    return entry;
  }
  if (locked && !upgrade && !allows(constraints, locked.version)) {
    throw new TfmuxError(
      "install",
      `Provider "${name}" is locked at ${address} ${locked.version}, which does not meet "${constraint ?? "any stable version"}". Run \`tfmux install --upgrade ${name}\` to move it.`,
    );
  }
  if (!locked && options.frozen) throw outOfDate([name]);

  const version =
    locked && !upgrade ? locked.version : await (await session.fetcher()).newest(address, constraint);
  let hashes = locked?.version === version ? locked.hashes : [];
  const platforms = new Set([...(hashes.length === 0 ? [platformName()] : []), ...(options.platforms ?? [])]);
  for (const platform of platforms) {
    const build = { address, version, platform };
    const { matches, lockable } = await (await session.fetcher()).install(build);
    if (locked?.version === version && !overlap(matches, hashes)) {
      session.context.warn(`No locked hash vouched for ${describeBuild(build)}; it is trusted as it is now.`);
    }
    hashes = mergeHashes(hashes, lockable);
  }
  const entry = { address, version, hashes };
  await binaryOf(entry, session);
  return entry;
}

/** Renaming a provider in the manifest must not move it, so a new name takes over the entry of a name that the manifest no longer has. */
function inherited(
  unclaimed: readonly LockEntry[],
  address: string,
  constraint: string | undefined,
): LockEntry | undefined {
  const fitting = unclaimed.filter(
    (entry) => entry.address === address && allows(parseConstraints(constraint), entry.version),
  );
  const [newest] = newestFirst(fitting.map((entry) => entry.version));
  return fitting.find((entry) => entry.version === newest);
}

function checkOptions(
  requirements: ReadonlyMap<string, Requirement>,
  { upgrade, platforms = [] }: ResolveOptions,
): void {
  for (const name of Array.isArray(upgrade) ? upgrade : []) {
    if (!requirements.has(name)) {
      throw new TfmuxError(
        "usage",
        `No provider with a source is named "${name}".${didYouMean(name, requirements.keys())}`,
      );
    }
  }
  for (const platform of platforms) checkPlatform(platform);
}

function outOfDate(names: readonly string[]): TfmuxError {
  return new TfmuxError(
    "install",
    `The lock is frozen, but is out of date for ${names.map((name) => `"${name}"`).join(", ")}. Run \`tfmux install\` and commit the lock.`,
  );
}
