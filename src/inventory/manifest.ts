/** A manifest with the releases that are in use, and the ways to name and fetch another. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import semver from "semver";
import { stringify } from "yaml";
import {
  assemble,
  findBaseDir,
  type LoadedDefinition,
  type PinnedProvider,
  type ProviderPin,
  pinManifest,
  portablePath,
} from "../assembly/index.js";
import { didYouMean, TfmuxError } from "../base/index.js";
import { allowsVersion, type InstallOptions, lockOf, readLock } from "../install/index.js";
import {
  type Entry,
  type Manifest,
  manifestData,
  type Origin,
  type ProviderEntry,
  parseManifest,
  readManifest,
} from "../manifest/index.js";
import type { Member, Muxer } from "../muxer/index.js";
import { isNamed, type Root } from "./root.js";
import { shortSource } from "./state/origin.js";

/** A release, with all that a manifest needs to serve it. */
export interface Available {
  readonly member: Member;
  readonly pin: ProviderPin;
  /** Its `source` and `version`, or its `path` or `import`, as a manifest has them. */
  readonly origin: Entry;
}

/** A manifest as it is, with its providers. */
export interface Current {
  readonly file: string;
  readonly text: string;
  /** Whether it was made up for a plain root, and is in no file. */
  readonly isMadeUp: boolean;
  readonly manifest: Manifest;
  readonly loaded: LoadedDefinition;
  /** Whoever opens it closes this. */
  readonly muxer: Muxer;
  readonly providers: ReadonlyMap<string, Available>;
}

export interface MoveOptions extends InstallOptions {
  readonly manifest: string;
}

const typeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

/** The manifest that serves one of a plain root's providers just as the root has it. */
export function manifestFor({ name: root, providers }: Root, name: string): string {
  const [pin, other] = providers.filter(({ address }) => isNamed(address, name));
  if (!pin || other) {
    const listed = providers.map(({ address }) => address).join(", ");
    throw new TfmuxError(
      "usage",
      `${root} has ${other ? "several providers" : "no provider"} named "${name}". It has ${listed}.`,
    );
  }
  if (pin.build)
    throw new TfmuxError("usage", `${root} uses a build of tfmux. Give its manifest with --manifest.`);
  const [type, source] = [typeIn(pin.address), shortSource(pin.address)];
  return `${stringify({ name: type, version: `${pin.version}-tfmux.0` })}providers:\n  ${type}: { source: ${source}, version: ${pin.version} }\n`;
}

/** Where the manifest has run ahead of the lock, as after a bot's edit, the lock says what is in use. */
export async function openCurrent(options: MoveOptions, madeUp?: string): Promise<Current> {
  const file = resolve(options.manifest);
  const [root, place] = [dirname(file), lockOf(file)];
  const { manifest, locate } = madeUp
    ? parseManifest(madeUp, file)
    : await readManifest(file, options.manifest);
  const text = madeUp ?? (await readFile(file, "utf8"));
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
  const pinned = await pinManifest(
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
  const providers = pinned.providers.map(({ key, pin }): [string, Available] => {
    const { source, path, import: module } = written[key] ?? {};
    const origin = pin.kind === "source" ? { source, version: pin.version } : { [pin.kind]: path ?? module };
    return [key, { member: muxer.members.get(key) as Member, pin, origin }];
  });
  return {
    file,
    text,
    isMadeUp: madeUp !== undefined,
    manifest,
    loaded,
    muxer,
    providers: new Map(providers),
  };
}

/** The provider with this key, or the newest release of this type or address. */
export function chooseProvider({ providers }: Current, name: string): string {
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

function isEarlier({ pin: a }: Available, { pin: b }: Available): boolean {
  return (
    a.address === b.address && a.kind === "source" && b.kind === "source" && semver.lt(a.version, b.version)
  );
}

/** Fetches a release of one of the manifest's providers: a version, a constraint, a file, or else the newest. */
export async function fetchRelease(
  current: Current,
  key: string,
  wanted: string | undefined,
  options: InstallOptions,
): Promise<Available> {
  const { manifest, loaded, file, providers } = current;
  const entry = manifest.providers.find((provider) => provider.key === key) as ProviderEntry;
  const { pin: inUse, origin: written } = providers.get(key) as Available;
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
      `"${key}" is a file of yours, so name the file of its next release, as in ${key}@./NEW.`,
    );
  }
  const alone = { ...manifest, rules: [], aliases: [], providers: [{ key, origin }] };
  const pinned = await pinManifest(alone, dirname(file), options);
  const muxer = await assemble(
    { ...pinned, manifestFile: loaded.definition.manifestFile },
    { ...options, baseDir: loaded.baseDir },
  );
  await muxer.close();
  const { pin } = pinned.providers[0] as PinnedProvider;
  const version = origin.kind === "source" && (origin.version ?? (pin.kind === "source" && pin.version));
  const named: Entry =
    origin.kind === "source" ? { source: written.source, version } : { [origin.kind]: origin.path };
  return { member: muxer.members.get(key) as Member, pin, origin: named };
}

/** The keys of a provider's earlier releases. A file has no version to go by, only the key that a move gave it. */
export function earlierReleases({ providers }: Current, key: string): Set<string> {
  const own = providers.get(key) as Available;
  const isLeft = (other: string, { pin }: Available): boolean =>
    pin.kind !== "source" &&
    pin.address === own.pin.address &&
    other.startsWith(`${typeIn(pin.address)}_old`) &&
    !key.startsWith(`${typeIn(pin.address)}_old`);
  return new Set(
    [...providers]
      .filter(([other, one]) => isEarlier(one, own) || isLeft(other, one))
      .map(([other]) => other),
  );
}
