/**
 * Finds the manifest of a pin under OpenTofu or Terraform. The pin's package holds only the manifest's
 * digest, and the provider looks for the matching file when it starts.
 */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readText, sha256, TfmuxError, VERSION } from "../base/index.js";
import { fromPlain, type Json, stringifyJson } from "../cty/index.js";
import type { LockEntry } from "../install/index.js";
import type { Manifest, ManifestData } from "../manifest/index.js";
import type { Locate } from "../muxer/index.js";
import type { Definition, LoadedDefinition, LockedProvider } from "./definition.js";
import { lockManifest } from "./load.js";
import { arrayOf, object, oneOf, string } from "./shape.js";

/** The name of a pinned root's manifest. */
export const PIN_MANIFEST = "tfmux.yaml";

/**
 * Raise this after any change to the launcher or `pin.json`, since users' locks hold the hash of each package
 * version.
 */
export const PIN_FORMAT = 1;

/** The `pin.json` of a package. */
export interface PinRecord {
  readonly format: typeof PIN_FORMAT;
  /** The address of the provider that the package replaces. */
  readonly address: string;
  readonly digest: string;
  /** The keys of the manifest's providers that it serves. */
  readonly providers: readonly string[];
}

/**
 * Makes a package's `pin.json`, with a digest of the manifest's data and locked versions. The digest ignores
 * comments, order and line ends, and the lock's hashes, which grow with each platform. It covers the data as
 * written, so that a new default in a later tfmux does not change it.
 */
export function pinRecord(
  address: string,
  keys: readonly string[],
  manifest: ManifestData,
  lock: ReadonlyMap<string, LockEntry>,
): PinRecord {
  const releases = Object.keys(manifest.providers)
    .sort()
    .map((key) => [key, lock.get(key)?.address ?? null, lock.get(key)?.version ?? null]);
  const providers = keys.toSorted();
  const content = fromPlain([PIN_FORMAT, address, providers, manifest, releases]);
  return {
    format: PIN_FORMAT,
    address,
    digest: sha256(stringifyJson(content as Json)).slice(0, 12),
    providers,
  };
}

const FIELDS = { format: oneOf(PIN_FORMAT), address: string, digest: string, providers: arrayOf(string) };

const UPGRADE = "Install the latest tfmux, and then run `tfmux install`";

function readRecord(file: string): PinRecord {
  const data = JSON.parse(readText(file));
  if (data?.format !== PIN_FORMAT || Object.keys(data).some((key) => !Object.hasOwn(FIELDS, key)))
    throw new TfmuxError("usage", `This pin needs a later tfmux than ${VERSION}. ${UPGRADE}.`);
  object(FIELDS)(data, file);
  return data;
}

/** The part of a manifest that concerns some of its providers. */
export function manifestPart(manifest: Manifest, keys: readonly string[]): Manifest {
  return {
    ...manifest,
    providers: manifest.providers.filter(({ key }) => keys.includes(key)),
    rules: manifest.rules.filter(({ provider }) => provider === undefined || keys.includes(provider)),
  };
}

/** Resolves a manifest's providers from its lock alone. It reads no CLI configuration, and downloads nothing. */
export async function withLockedReleases(
  manifest: Manifest,
  root: string,
  lock: ReadonlyMap<string, LockEntry>,
  locate?: Locate,
): Promise<Definition> {
  const files = manifest.providers.filter(({ origin }) => origin.kind !== "source");
  const definition = await lockManifest({ ...manifest, providers: files }, root, {}, locate);
  const providers = manifest.providers.map(({ origin: _, ...entry }): LockedProvider => {
    const [file, pin] = [definition.providers.find(({ key }) => key === entry.key), lock.get(entry.key)];
    if (file) return file;
    if (pin) return { ...entry, pin: { kind: "source", ...pin } };
    throw new TfmuxError(
      "install",
      `The provider "${entry.key}" is not locked. Run \`tfmux install\` in ${root}.`,
    );
  });
  return { ...definition, providers };
}

/** What a pin serves, ready for `assemble`. */
export interface LoadedPin extends LoadedDefinition {
  readonly address: string;
  /** Whether the manifest has providers that other pins serve. */
  readonly isPart: boolean;
}

/** Finds the manifest that a `pin.json` names, at or above `cwd`. It reads no CLI configuration, and fetches nothing. */
export async function loadPin(file: string, cwd: string): Promise<LoadedPin> {
  const [{ manifestData, parseManifest }, { lockOf, readLock }] = await Promise.all([
    import("../manifest/index.js"),
    import("../install/index.js"),
  ]);
  const { address, digest, providers: keys } = readRecord(file);
  const candidates: string[] = [];
  for (let dir = resolve(cwd), last = ""; dir !== last; [last, dir] = [dir, dirname(dir)])
    if (existsSync(join(dir, PIN_MANIFEST))) candidates.push(join(dir, PIN_MANIFEST));

  for (const manifestFile of candidates) {
    const text = readText(manifestFile, "manifest");
    const [data, lock] = [manifestData(text, manifestFile), readLock(lockOf(manifestFile))];
    if (!data?.providers || pinRecord(address, keys, data, lock).digest !== digest) continue;

    let parsed: ReturnType<typeof parseManifest>;
    try {
      parsed = parseManifest(text, manifestFile);
    } catch (cause) {
      // The digest matches, so the tfmux that made the pin accepted this content, and must be a later one.
      const message = `This pin's manifest needs a later tfmux than ${VERSION}. ${UPGRADE}.`;
      throw new TfmuxError("manifest", `${message}\n${(cause as Error).message}`, { cause });
    }
    const part = manifestPart(parsed.manifest, keys);
    const baseDir = dirname(manifestFile);
    const definition = await withLockedReleases(part, baseDir, lock, parsed.locate);
    const isPart = part.providers.length < parsed.manifest.providers.length;
    return { address, isPart, baseDir, manifestFile, locate: parsed.locate, definition };
  }
  const [nearest] = candidates;
  throw new TfmuxError(
    "manifest",
    nearest
      ? `The pin of ${address} does not match ${nearest}. That file or its lock has changed since the pin was made. Undo the change, or run \`tfmux install\` in its folder and then \`init\`.`
      : `The pin of ${address} has no ${PIN_MANIFEST} in ${resolve(cwd)} or above it. Restore that file and its lock. A runner that gets only part of the repository needs \`tfmux build --self-contained\`.`,
  );
}
