import { findInstalled } from "./cache.js";
import { platformName } from "./platform.js";
import { withSession } from "./session.js";
import type { InstallOptions, LockEntry } from "./types.js";

/** Makes the lock entry of a release that no lock has, from the copy in the cache or else by fetching and verifying it. */
export function lockEntryFor(address: string, version: string, options: InstallOptions): Promise<LockEntry> {
  return withSession(options, async ({ context, fetcher }) => {
    const build = { address, version, platform: platformName() };
    const installed = (await findInstalled(context.cache, build)) ?? (await (await fetcher()).install(build));
    return { address, version, hashes: installed.matches };
  });
}
