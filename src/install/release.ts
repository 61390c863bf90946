import { findInstalled } from "./cache.js";
import { platformName } from "./platform.js";
import { withSession } from "./session.js";
import type { InstallOptions, Pin } from "./types.js";

/** Pins one exact release that no lock has: the copy in the cache, or else one that is fetched and verified now. */
export function pinRelease(address: string, version: string, options: InstallOptions): Promise<Pin> {
  return withSession(options, async ({ context, fetcher }) => {
    const build = { address, version, platform: platformName() };
    const installed = (await findInstalled(context.cache, build)) ?? (await (await fetcher()).install(build));
    return { address, version, hashes: installed.matches };
  });
}
