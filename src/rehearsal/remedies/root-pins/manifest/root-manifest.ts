/** The manifest that all the pins of one root share, with its lock. */
import { dirname, isAbsolute, join, resolve } from "node:path";
import semver from "semver";
import {
  type LockedCode,
  PIN_MANIFEST,
  type PinRecord,
  pinRecord,
  portablePath,
  withLockedReleases,
} from "../../../../assembly/index.js";
import { readText, TfmuxError } from "../../../../base/index.js";
import { type LockEntry, lockOf, lockText, readLock } from "../../../../install/index.js";
import { editManifest, type ManifestData, manifestData, parseManifest } from "../../../../manifest/index.js";
import { bytesIn, type ChangeSet, isFile, NO_CHANGES } from "../../../changeset/change-set.js";
import { manifestOf } from "../../../units/root/pinned.js";
import { shortAddress } from "../../../units/root/requirements.js";

export interface RootManifest {
  /**
   * The file that the manifest was read from, and its text. Undefined while a root's first pin is drafted.
   */
  readonly read: { readonly file: string; readonly text: string } | undefined;
  /** The manifest's content, with relative paths that start from the root's folder. */
  readonly data: ManifestData;
  /** The locked release, or the local file, of each provider, by its key in the manifest. */
  readonly pins: ReadonlyMap<string, LockedCode>;
}

/** The last part of a provider's address, such as `aws`. */
export const providerTypeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

/** A manifest that has no provider yet, named after the provider at `address` if that is a valid name. */
export function newManifest(address: string): RootManifest {
  const name =
    /^[a-z]/.test(providerTypeIn(address)) && providerTypeIn(address) !== "pulumi"
      ? providerTypeIn(address)
      : "pins";
  return { read: undefined, data: { name, version: "1.0.0", providers: {} }, pins: new Map() };
}

/** Reads the manifest of a root that has pins. */
export async function readRootManifest(dir: string, given?: string): Promise<RootManifest> {
  const file = manifestOf(dir, given);
  const text = readText(file, "manifest");
  const { manifest, locate } = parseManifest(text, file);
  const { providers } = await withLockedReleases(manifest, dirname(file), readLock(lockOf(file)), locate);
  const moved = (path: unknown): string =>
    isAbsolute(String(path)) || dirname(file) === dir
      ? String(path)
      : portablePath(dir, resolve(dirname(file), String(path)));
  const data = manifestData(text, file);
  const entries = Object.entries(data.providers).map(([key, entry]) => {
    const kind = ["path", "import"].find((name) => name in entry);
    return [key, kind ? { ...entry, [kind]: moved(entry[kind]) } : entry];
  });
  return {
    read: { file, text },
    data: { ...data, providers: Object.fromEntries(entries) },
    pins: new Map(
      providers.map(({ key, pin }) => [key, pin.kind === "source" ? pin : { ...pin, path: moved(pin.path) }]),
    ),
  };
}

/**
 * The manifest keys of the providers that the package for `address` serves. These are the releases of that
 * provider. Any other provider that someone added by hand, such as a patch, is served by the package that the
 * manifest is named after, or else by the first of the `pinned` addresses.
 */
export function keysFor({ data, pins }: RootManifest, address: string, pinned: readonly string[]): string[] {
  const host = pinned.find((one) => providerTypeIn(one) === data.name) ?? pinned.toSorted()[0];
  const packageOf = (pin: LockedCode) =>
    pinned.find((one) => shortAddress(one) === shortAddress(pin.address)) ?? host;
  return [...pins].flatMap(([key, pin]) => (packageOf(pin) === address ? key : []));
}

/** The manifest key and the version of each registry release of a provider, newest first. */
export function releasesIn({ pins }: RootManifest, address: string): [string, string][] {
  const all = [...pins].flatMap(([key, pin]): [string, string][] =>
    pin.kind === "source" && shortAddress(pin.address) === shortAddress(address) ? [[key, pin.version]] : [],
  );
  return all.sort(([, a], [, b]) => semver.rcompare(a, b));
}

export const versionsIn = (manifest: RootManifest, address: string): string[] =>
  releasesIn(manifest, address).map(([, version]) => version);

function lockIn({ pins }: RootManifest): Map<string, LockEntry> {
  return new Map(
    [...pins].flatMap(([key, pin]) =>
      pin.kind === "source"
        ? [[key, { address: pin.address, version: pin.version, hashes: pin.hashes }]]
        : [],
    ),
  );
}

/**
 * What the package for `address` records of the manifest. Its digest becomes part of the package's version.
 */
export const recordFor = (manifest: RootManifest, address: string, pinned: readonly string[]): PinRecord =>
  pinRecord(address, keysFor(manifest, address, pinned), manifest.data, lockIn(manifest));

const HEADER =
  "# The pins of this root. `tfmux upgrade` writes and lifts them. In a fresh clone, run `tfmux install`.\n";

/**
 * The changes that write a manifest and its lock into a root's folder, or delete both if no provider is left.
 */
export function manifestFiles(dir: string, manifest: RootManifest): ChangeSet {
  const { read, data } = manifest;
  const file = join(dir, PIN_MANIFEST);
  const { lockFile } = lockOf(file);
  const [first] = Object.keys(data.providers);
  if (first === undefined && read?.file !== file) return NO_CHANGES;
  if (!read && isFile(file))
    throw new TfmuxError(
      "usage",
      `This root needs a pin, whose manifest would overwrite ${file}. That file does not belong to a pin, since the root's lock names no tfmux package. Move the file away, and run this again.`,
    );
  const lock = lockText({ lockFile }, lockIn(manifest));
  const seed = `${HEADER}name: x\nversion: 1.0.0\nproviders:\n`;
  const original = read?.file === file ? bytesIn(NO_CHANGES, file) : undefined;
  const text = first && editManifest(read?.text ?? seed, file, data);
  return new Map([
    [file, text === undefined ? null : { content: original && text === read?.text ? original : text }],
    [lockFile, lock === undefined ? null : { content: lock }],
  ]);
}
