import { basename, join } from "node:path";
import { TfmuxError } from "../base/index.js";
import { formatAddress, parseSourceAddress } from "./address.js";
import { findInstalled, type Installed } from "./cache.js";
import { isConfigOutOfReach } from "./cli-config.js";
import { isVersion } from "./constraints.js";
import { type Context, createContext } from "./context.js";
import type { Fetcher } from "./fetcher.js";
import { executableIn } from "./files.js";
import { platformName } from "./platform.js";
import type { InstallOptions, LockEntry } from "./types.js";

/** A run of installs that share a configuration and connections. */
export interface Session {
  readonly context: Context;
  fetcher(): Promise<Fetcher>;
}

/** Runs `work`, then closes any connections that it opened. */
export async function withSession<T>(
  options: InstallOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const context = createContext(options);
  let fetcher: Promise<Fetcher> | undefined;
  try {
    return await work({
      context,
      fetcher() {
        fetcher ??= import("./fetcher.js").then(({ createFetcher }) => createFetcher(context));
        return fetcher;
      },
    });
  } catch (error) {
    if (options.signal?.aborted)
      throw new TfmuxError("cancelled", "The installation was cancelled.", { cause: error });
    throw error;
  } finally {
    await (await fetcher)?.close();
  }
}

/** The path of a locked provider's binary, fetched first if need be. When it is cached this costs a few stats. */
export function ensureInstalled(entry: LockEntry, options: InstallOptions = {}): Promise<string> {
  return withSession(options, (session) => binaryOf(entry, session));
}

/** `ensureInstalled`, within a session. */
export async function binaryOf(entry: LockEntry, session: Session): Promise<string> {
  const override = devOverride(formatAddress(parseSourceAddress(entry.address)), session.context);
  return override ?? (await install(entry, platformName(), session)).binary;
}

/** A locked release's package for any platform, whatever `dev_overrides` says. */
export function packageFor(entry: LockEntry, platform: string, options: InstallOptions): Promise<Installed> {
  return withSession(options, (session) => install(entry, platform, session));
}

/** The binary in a copy of such a package. */
export function packagedBinary(dir: string, { address }: LockEntry): string | undefined {
  const name = executableIn(dir, `terraform-provider-${basename(address)}`);
  return name && join(dir, name);
}

async function install(
  entry: LockEntry,
  platform: string,
  { context, fetcher }: Session,
): Promise<Installed> {
  const address = formatAddress(parseSourceAddress(entry.address));
  if (!isVersion(entry.version))
    throw new TfmuxError("install", `${JSON.stringify(entry.version)} is not a version of ${address}.`);
  if (entry.hashes.length === 0) {
    throw new TfmuxError(
      "install",
      `${address} came from dev_overrides when this package was added, so no release of it is locked. Restore the override, or add the package again.`,
    );
  }
  const build = { address, version: entry.version, platform };
  return (
    (await findInstalled(context.cache, build, entry.hashes)) ??
    (await (await fetcher()).install(build, entry.hashes))
  );
}

/** The binary that `dev_overrides` puts in the place of a provider's releases, if it does. */
export function overrideOf({ address }: LockEntry, options: InstallOptions = {}): string | undefined {
  return devOverride(
    formatAddress(parseSourceAddress(address)),
    createContext({ ...options, warn: () => {} }),
  );
}

function devOverride(address: string, context: Context): string | undefined {
  // A release that is in the cache needs no configuration. Fetching one still fails without it.
  if (isConfigOutOfReach(context.env)) return undefined;
  const { config, warn } = context;
  const dir = config.devOverrides.get(address);
  if (dir === undefined) return undefined;
  const stem = `terraform-provider-${basename(address)}`;
  const name = executableIn(dir, stem);
  if (!name)
    throw new TfmuxError(
      "install",
      `dev_overrides points ${address} at ${dir}, which holds no ${stem}. Build it there, or remove the override.`,
    );
  warn(`dev_overrides is in effect: ${address} runs from ${dir}, whatever version is locked.`);
  return join(dir, name);
}
