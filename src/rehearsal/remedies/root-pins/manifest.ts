/** The manifest that all the pins of one root share, with its lock. */
import { dirname, isAbsolute, join, resolve } from "node:path";
import semver from "semver";
import {
  PIN_MANIFEST,
  type PinRecord,
  type ProviderPin,
  pinRecord,
  portablePath,
  withLockedPins,
} from "../../../assembly/index.js";
import { readText, TfmuxError } from "../../../base/index.js";
import { lockOf, lockText, type Pin, readLock } from "../../../install/index.js";
import { editManifest, type ManifestData, manifestData, parseManifest } from "../../../manifest/index.js";
import { type ChangeSet, isFile, NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { manifestOf } from "../../units/root/pinned.js";
import { shortAddress } from "../../units/root/requirements.js";

export interface RootManifest {
  /** The file that it was read from, and that file's text. A root's first pin has neither. */
  readonly read: { readonly file: string; readonly text: string } | undefined;
  /** Its paths start from the root. */
  readonly data: ManifestData;
  /** By the providers' keys. */
  readonly pins: ReadonlyMap<string, ProviderPin>;
}

export const typeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

/** A manifest with no provider yet. */
export function newManifest(address: string): RootManifest {
  const name = /^[a-z]/.test(typeIn(address)) && typeIn(address) !== "pulumi" ? typeIn(address) : "pins";
  return { read: undefined, data: { name, version: "1.0.0", providers: {} }, pins: new Map() };
}

/** Reads the manifest of a root that has pins. */
export async function readRootManifest(dir: string, given?: string): Promise<RootManifest> {
  const file = manifestOf(dir, given);
  const text = readText(file, "manifest");
  const { manifest, locate } = parseManifest(text, file);
  const { providers } = await withLockedPins(manifest, dirname(file), readLock(lockOf(file)), locate);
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
 * The keys of the providers that one address's package serves: its own releases. Any that someone added by hand, such
 * as a patch, go with the package that the manifest is named after, or else with the first.
 */
export function keysFor({ data, pins }: RootManifest, address: string, pinned: readonly string[]): string[] {
  const host = pinned.find((one) => typeIn(one) === data.name) ?? pinned.toSorted()[0];
  const packageOf = (pin: ProviderPin) =>
    pinned.find((one) => shortAddress(one) === shortAddress(pin.address)) ?? host;
  return [...pins].flatMap(([key, pin]) => (packageOf(pin) === address ? key : []));
}

/** The keys of a provider's releases from a registry, newest first, each with its version. */
export function releasesIn({ pins }: RootManifest, address: string): [string, string][] {
  const all = [...pins].flatMap(([key, pin]): [string, string][] =>
    pin.kind === "source" && shortAddress(pin.address) === shortAddress(address) ? [[key, pin.version]] : [],
  );
  return all.sort(([, a], [, b]) => semver.rcompare(a, b));
}

export const versionsIn = (manifest: RootManifest, address: string): string[] =>
  releasesIn(manifest, address).map(([, version]) => version);

function lockIn({ pins }: RootManifest): Map<string, Pin> {
  return new Map(
    [...pins].flatMap(([key, pin]) =>
      pin.kind === "source"
        ? [[key, { address: pin.address, version: pin.version, hashes: pin.hashes }]]
        : [],
    ),
  );
}

export const recordFor = (manifest: RootManifest, address: string, pinned: readonly string[]): PinRecord =>
  pinRecord(address, keysFor(manifest, address, pinned), manifest.data, lockIn(manifest));

const HEADER =
  "# The pins of this root. `tfmux upgrade` writes and lifts them. In a fresh clone, run `tfmux install`.\n";

/** The manifest and its lock in a root's folder. With no provider left, both go. */
export function manifestFiles(dir: string, manifest: RootManifest): ChangeSet {
  const { read, data } = manifest;
  const file = join(dir, PIN_MANIFEST);
  const { lockFile } = lockOf(file);
  const [first] = Object.keys(data.providers);
  if (first === undefined && read?.file !== file) return NO_CHANGES;
  if (!read && isFile(file))
    throw new TfmuxError(
      "usage",
      `This root needs a pin, and ${file} is not the manifest of one: the root's lock names no package of tfmux's. Move that file away, and run this again.`,
    );
  const lock = lockText({ lockFile }, lockIn(manifest));
  const seed = `${HEADER}name: x\nversion: 1.0.0\nproviders:\n`;
  const original = read?.file === file ? (textIn(NO_CHANGES, file) ?? "") : undefined;
  const text = first && editManifest(read?.text ?? seed, file, data);
  return new Map([
    [file, text === undefined ? null : { content: original && text === read?.text ? original : text }],
    [lockFile, lock === undefined ? null : { content: lock }],
  ]);
}
