/** Fetches the releases that roots are planned with, each once for all roots. */
import { existsSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { memoize, TfmuxError } from "../../../base/index.js";
import { type LockEntry, packageFor, platformName, resolveReleases } from "../../../install/index.js";
import type { Context } from "../unit.js";

const resultsOf = memoize((_: Context) => new Map<string, Promise<unknown>>());

function once<T>(context: Context, key: readonly unknown[], work: () => Promise<T>): Promise<T> {
  const [results, name] = [resultsOf(context), JSON.stringify(key)];
  if (!results.has(name)) results.set(name, work());
  return results.get(name) as Promise<T>;
}

/** `6` and `6.46` mean the newest release that begins so. Any other text is a constraint already. */
export const asConstraint = (version: string | undefined): string | undefined =>
  version && /^\d+(\.\d+)?$/.test(version) ? `~> ${version}.0` : version;

/** The newest release that meets a constraint, with its hashes for these platforms and for this machine. */
export function resolveRelease(
  context: Context,
  address: string,
  constraint: string | undefined,
  platforms: readonly string[] = [],
): Promise<LockEntry> {
  return once(context, ["resolve", address, constraint, platforms], async () => {
    const wanted = new Map([[address, { source: address, version: constraint }]]);
    const pin = (await resolveReleases(wanted, { ...context.install, platforms })).get(address) as LockEntry;
    if (pin.hashes.length > 0) return pin;
    throw new TfmuxError(
      "usage",
      `dev_overrides in the CLI configuration replaces ${address}, so a plan would not use the release. Remove the override.`,
    );
  });
}

/** The platforms that a lock may have hashes for, the most common first. */
const PLATFORMS = [
  "linux_amd64",
  "darwin_arm64",
  "darwin_amd64",
  "windows_amd64",
  "linux_arm64",
  "windows_arm64",
  "windows_386",
  "linux_386",
  "linux_arm",
  "freebsd_amd64",
];

/**
 * The platforms that a lock has hashes for. A lock does not say which platform an `h1:` belongs to, so packages are
 * fetched until every hash is matched.
 */
async function platformsOf(context: Context, locked: LockEntry): Promise<string[]> {
  const open = new Set(locked.hashes.filter((hash) => hash.startsWith("h1:")));
  const found: string[] = [];
  for (const platform of new Set([platformName(), ...PLATFORMS])) {
    if (open.size === 0) break;
    const installed = await packageFor(locked, platform, context.install).catch((error: unknown) => {
      // There is no such package, or the lock has no hash for it.
      if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    });
    if (installed && open.delete(installed.h1)) found.push(platform);
  }
  if (open.size > 0)
    context.install.warn?.(
      `${open.size} of the locked hashes of ${locked.address} ${locked.version} are of platforms whose packages cannot be fetched here. Add those to the new lock with \`providers lock -platform=OS_ARCH\`.`,
    );
  return found;
}

/** The next release, with hashes for every platform that the lock has for the current one. */
export async function withPlatformsOf(
  context: Context,
  locked: LockEntry | undefined,
  next: LockEntry,
): Promise<LockEntry> {
  if (!locked || context.isDryRun) return next;
  const platforms = await once(context, ["platforms", locked], () => platformsOf(context, locked));
  const others = platforms.filter((platform) => platform !== platformName());
  return others.length === 0 ? next : resolveRelease(context, next.address, next.version, others);
}

/**
 * A folder for `init -plugin-dir`. Its `pin` includes this machine's hash, which a lock from another machine may lack.
 */
export interface Mirror {
  readonly dir: string;
  readonly pin: LockEntry;
}

/**
 * Makes a mirror that holds one release. A package that `init` installed in `dataDir` is used instead of a download.
 * Either way, the engine checks it against the lock.
 */
export function mirrorOf(context: Context, pin: LockEntry, dataDir: string): Promise<Mirror> {
  const within = join(pin.address, pin.version, platformName());
  const installed = join(dataDir, "providers", within);
  const isInstalled = existsSync(installed) && pin.hashes.some((hash) => hash.startsWith("h1:"));
  return once(context, ["mirror", pin, isInstalled && installed], async () => {
    const fetched = isInstalled ? undefined : await packageFor(pin, platformName(), context.install);
    const dir = context.scratch.folder();
    await mkdir(dirname(join(dir, within)), { recursive: true });
    await symlink(fetched ? dirname(fetched.binary) : installed, join(dir, within), "junction");
    return { dir, pin: fetched ? { ...pin, hashes: [...pin.hashes, fetched.h1] } : pin };
  });
}
