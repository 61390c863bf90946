/** Reads which releases a pinned root runs on, from its manifest and tfmux's lock. No provider is started. */
import { dirname, join } from "node:path";
import semver from "semver";
import { PIN_MANIFEST } from "../../../assembly/index.js";
import { TfmuxError } from "../../../base/index.js";
import { type LockEntry, lockOf, platformName, readLock } from "../../../install/index.js";
import { type Manifest, readManifest } from "../../../manifest/index.js";
import { isExact, matcherOf, type Rule } from "../../../muxer/index.js";
import { isFile } from "../../changeset/change-set.js";
import type { Change, TypeName } from "../../plans/plan.js";
import { isPinPackage } from "./lock.js";

/**
 * Whether a locked provider is a pin or a build of tfmux's. A build can have any version, so it is recognised by its
 * `parameter` file.
 */
export function isServedByTfmux(dir: string, dataDir: string, { address, version }: LockEntry): boolean {
  const mirrors = [join(dir, "terraform.d", "plugins"), join(dataDir, "providers")];
  return (
    isPinPackage(version) ||
    mirrors.some((one) => isFile(join(one, address, version, platformName(), "parameter")))
  );
}

/**
 * Finds the manifest of a root that has pins. In pins that version 0.2.0 wrote, it may lie above the root, or at the
 * `given` path.
 */
export function manifestOf(dir: string, given: string | undefined): string {
  let above = dir;
  while (!isFile(join(above, PIN_MANIFEST)) && dirname(above) !== above) above = dirname(above);
  const file = (above === dir ? undefined : given) ?? join(above, PIN_MANIFEST);
  if (isFile(file)) return file;
  throw new TfmuxError(
    "manifest",
    `${dir} has a pin and no ${PIN_MANIFEST}. Restore that file and its lock, or name it with --manifest.`,
  );
}

/** The releases of one provider within a pin. */
export interface PinnedReleases {
  /**
   * The provider's own address, which may differ from the one that a build is served under, and its keys in the
   * manifest.
   */
  readonly address: string;
  readonly keys: readonly string[];
  /** The releases, newest first. */
  readonly releases: readonly LockEntry[];
  /** The versions that may serve a type: the one that the rules name, and those that aliases pick. */
  versionsOf(type: TypeName): string[];
  /** Whether the manifest allows a change in the upgrade to this version. */
  accepts(change: Change, version: string): boolean;
}

/** Reads the releases of each provider in a manifest that comes from a registry. */
export async function readPinned(file: string): Promise<PinnedReleases[]> {
  const { manifest } = await readManifest(file);
  const lock = readLock(lockOf(file));
  const addresses = manifest.providers.flatMap(({ key }) => lock.get(key)?.address ?? []);
  return [...new Set(addresses)].map((address) => releasesOf(address, manifest, lock));
}

function releasesOf(
  address: string,
  { providers, rules }: Manifest,
  lock: ReadonlyMap<string, LockEntry>,
): PinnedReleases {
  const own = providers.flatMap(({ key, serves }) => {
    const pin = lock.get(key);
    return pin && pin.address === address ? { key, pin, isPicked: serves !== undefined } : [];
  });
  own.sort((a, b) => semver.rcompare(a.pin.version, b.pin.version));
  /** The rules that match a type, the most specific first. */
  const rulesFor = ({ kind, type }: TypeName): Rule[] =>
    rules
      .filter((rule) => rule.kind === kind && matcherOf(rule.pattern)(type))
      .filter(({ provider }) => provider === undefined || own.some(({ key }) => key === provider))
      .sort((a, b) => Number(isExact(b)) - Number(isExact(a)) || b.pattern.length - a.pattern.length);
  return {
    address,
    keys: own.map(({ key }) => key),
    releases: own.map(({ pin }) => pin),
    versionsOf(type) {
      const owner = rulesFor(type).find(({ provider }) => provider)?.provider;
      const serving = [
        own.find(({ key }) => key === owner) ?? own[0] ?? [],
        own.filter(({ isPicked }) => isPicked),
      ];
      return serving.flat().map(({ pin }) => pin.version);
    },
    accepts({ of, action }, version) {
      const key = action === "replace" ? "upgradeReplace" : action === "update" ? "upgradeUpdate" : undefined;
      const value = key && of && rulesFor(of).find((rule) => rule[key] !== undefined)?.[key];
      return value === "allow" || value === version;
    },
  };
}
