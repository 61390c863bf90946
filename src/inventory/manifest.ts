/**
 * Opens a manifest with the releases that are in use, and finds and fetches other releases of its providers.
 */
import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import semver from "semver";
import {
  assemble,
  findBaseDir,
  type LoadedDefinition,
  type LockedCode,
  type LockedProvider,
  lockManifest,
  portablePath,
} from "../assembly/index.js";
import { didYouMean, readText, TfmuxError } from "../base/index.js";
import { allowsVersion, type InstallOptions, lockOf, readLock } from "../install/index.js";
import {
  type Entry,
  type Manifest,
  manifestData,
  type Origin,
  type ProviderEntry,
  readManifest,
} from "../manifest/index.js";
import type { Member, Muxer } from "../muxer/index.js";

/** A release of a provider, with everything that a manifest needs in order to serve it. */
export interface ProviderRelease {
  readonly member: Member;
  readonly pin: LockedCode;
  /** The keys that name the release in a manifest: `source` and `version`, or `path`, or `import`. */
  readonly origin: Entry;
}

/** A manifest's file and content, with its providers assembled. */
export interface OpenedManifest {
  readonly file: string;
  readonly text: string;
  readonly manifest: Manifest;
  readonly loaded: LoadedDefinition;
  /** The caller of `openManifest` must close this. */
  readonly muxer: Muxer;
  readonly providers: ReadonlyMap<string, ProviderRelease>;
}

export interface OpenOptions extends InstallOptions {
  readonly manifest: string;
}

const typeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

/** Whether a name is a provider's whole address, or the end of it, as in `aws` or `hashicorp/aws`. */
export const isNamed = (address: string, name: string): boolean =>
  `/${address}`.endsWith(`/${name.toLowerCase()}`);

/**
 * Opens a manifest without writing its lock. If the manifest asks for a version that the lock does not have,
 * as after a bot's edit, the locked release is opened, since that is the one in use.
 */
export async function openManifest(options: OpenOptions): Promise<OpenedManifest> {
  const file = resolve(options.manifest);
  const [root, place] = [dirname(file), lockOf(file)];
  const { manifest, locate } = await readManifest(file, options.manifest);
  const text = readText(file, "manifest");
  const lock = readLock(place);
  const inUse = manifest.providers.map((entry): ProviderEntry => {
    const { origin, key } = entry;
    const locked = lock.get(key);
    const isAhead = origin.kind === "source" && locked && !allowsVersion(origin.version, locked.version);
    return isAhead && isNamed(locked.address, origin.source)
      ? { ...entry, origin: { ...origin, version: locked.version } }
      : entry;
  });
  const baseDir = findBaseDir(root);
  const pinned = await lockManifest(
    { ...manifest, providers: inUse },
    root,
    { ...options, ...place, dryRun: true },
    locate,
  );
  const loaded = {
    definition: { ...pinned, manifestFile: portablePath(baseDir, file) },
    baseDir,
    manifestFile: file,
  };
  const muxer = await assemble(loaded.definition, { ...options, baseDir, locate });
  const written = manifestData(text, file).providers;
  const providers = pinned.providers.map(({ key, pin }): [string, ProviderRelease] => {
    const { source, path, import: module } = written[key] ?? {};
    const origin = pin.kind === "source" ? { source, version: pin.version } : { [pin.kind]: path ?? module };
    return [key, { member: muxer.members.get(key) as Member, pin, origin }];
  });
  return {
    file,
    text,
    manifest,
    loaded,
    muxer,
    providers: new Map(providers),
  };
}

/**
 * The key of the provider that a user means by `name`: that key itself, or else the newest release of that
 * type or address.
 */
export function chooseProvider({ providers }: OpenedManifest, name: string): string {
  if (providers.has(name)) return name;
  const named = [...providers].filter(([, { pin }]) => isNamed(pin.address, name));
  const [newest] = named.toSorted(([, a], [, b]) => (isEarlier(a, b) ? 1 : -1));
  if (newest && named.every(([, one]) => one === newest[1] || isEarlier(one, newest[1]))) return newest[0];
  const keys = (newest ? named : [...providers]).map(([key]) => key);
  const problem = newest
    ? `"${name}" could be several providers.`
    : `The manifest has no provider "${name}".`;
  throw new TfmuxError("usage", `${problem}${didYouMean(name, keys)} Give one of ${keys.join(", ")}.`);
}

function isEarlier({ pin: a }: ProviderRelease, { pin: b }: ProviderRelease): boolean {
  return (
    a.address === b.address && a.kind === "source" && b.kind === "source" && semver.lt(a.version, b.version)
  );
}

/**
 * Fetches another release of one of the manifest's providers. `wanted` is a version, a constraint or a file.
 * Without it, this is the version that the manifest asks for if that is ahead of the lock, and otherwise the
 * newest.
 */
export async function fetchRelease(
  current: OpenedManifest,
  key: string,
  wanted: string | undefined,
  options: InstallOptions,
): Promise<ProviderRelease> {
  const { manifest, loaded, file, providers } = current;
  const entry = manifest.providers.find((provider) => provider.key === key) as ProviderEntry;
  const { pin: inUse, origin: written } = providers.get(key) as ProviderRelease;
  let origin: Origin;
  if (entry.origin.kind === "source") {
    const isAhead = inUse.kind === "source" && !allowsVersion(entry.origin.version, inUse.version);
    origin = { ...entry.origin, version: wanted ?? (isAhead ? entry.origin.version : undefined) };
  } else if (entry.origin.kind !== "plugin" && wanted && existsSync(wanted)) {
    origin = {
      ...entry.origin,
      path: `./${relative(dirname(file), resolve(wanted)).replaceAll("\\", "/")}`.replace(/^\.\/\.\./, ".."),
    };
  } else {
    throw new TfmuxError(
      "usage",
      `The provider "${key}" is a local file, so name the file of its next release, as in ${key}@./NEW.`,
    );
  }
  const alone = { ...manifest, rules: [], aliases: [], providers: [{ key, origin }] };
  const pinned = await lockManifest(alone, dirname(file), options);
  const muxer = await assemble(
    { ...pinned, manifestFile: loaded.definition.manifestFile },
    { ...options, baseDir: loaded.baseDir },
  );
  await muxer.close();
  const { pin } = pinned.providers[0] as LockedProvider;
  const version = origin.kind === "source" && (origin.version ?? (pin.kind === "source" && pin.version));
  const named: Entry =
    origin.kind === "source" ? { source: written.source, version } : { [origin.kind]: origin.path };
  return { member: muxer.members.get(key) as Member, pin, origin: named };
}

/**
 * The keys of a provider's earlier releases. A local file has no version, so it is recognised by the key
 * `TYPE_old` that an upgrade gave it.
 */
export function earlierReleases({ providers }: OpenedManifest, key: string): Set<string> {
  const own = providers.get(key) as ProviderRelease;
  const stem = `${typeIn(own.pin.address)}_old`;
  // If that entry has no `address`, as when tfmux 0.2.0 wrote it, its address is derived from the key itself.
  const isPinnedFile = (other: string, { pin }: ProviderRelease): boolean =>
    pin.kind !== "source" &&
    (pin.address === own.pin.address || typeIn(pin.address) === other) &&
    other.startsWith(stem) &&
    !key.startsWith(stem);
  return new Set(
    [...providers]
      .filter(([other, one]) => isEarlier(one, own) || isPinnedFile(other, one))
      .map(([other]) => other),
  );
}
