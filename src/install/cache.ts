import { chmodSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { log, messageOf, TfmuxError } from "../base/index.js";
import { namesIn } from "./files.js";
import { hashFiles, overlap } from "./hashes.js";
import type { Build } from "./source.js";

const FORMAT = 1;

/** What was checked when a package entered the cache. It lies beside the files, and one rename publishes both. */
export interface Receipt {
  /** The `h1:` of the files. */
  readonly h1: string;
  /** Every hash that the package is known to match. */
  readonly matches: readonly string[];
  /** What a new lock records for this release. */
  readonly lockable: readonly string[];
  readonly executable: string;
  readonly files: readonly string[];
}

/** A package in the cache. */
export interface Installed extends Receipt {
  readonly binary: string;
}

/** Holds one folder for each provider version. */
export function providerDir(cache: string, address: string): string {
  return join(cache, ...address.split("/").map(encodeURIComponent));
}

/**
 * The folder of one version and platform. It may hold several entries, since two sources may serve different bytes as
 * one version.
 */
export function buildDir(cache: string, { address, version, platform }: Build): string {
  return join(providerDir(cache, address), version, platform);
}

/** The folder of an entry that holds the package's own files. */
export function contentDir(entry: string): string {
  return join(entry, "package");
}

/** The names in one of the cache's folders. */
export function cachedNames(dir: string): string[] {
  try {
    return namesIn(dir);
  } catch (cause) {
    const message = `Cannot read tfmux's cache: ${messageOf(cause)}. It may belong to another user. Change its owner, or move the cache with XDG_CACHE_HOME.`;
    throw new TfmuxError("install", message, { cause });
  }
}

/** An intact entry that matches one of `hashes`, or any if none are given. Unless its files were touched, nothing is hashed. */
export async function findInstalled(
  cache: string,
  build: Build,
  hashes?: readonly string[],
): Promise<Installed | undefined> {
  const dir = buildDir(cache, build);
  for (const name of cachedNames(dir)) {
    const found = name.startsWith(".") ? undefined : await openEntry(join(dir, name), hashes);
    if (found) return found;
  }
  return undefined;
}

/** The entry in this folder, if it is intact and matches. */
export async function openEntry(entry: string, hashes?: readonly string[]): Promise<Installed | undefined> {
  try {
    const { format, stamp, ...receipt }: Receipt & { format: number; stamp: string } = JSON.parse(
      readFileSync(join(entry, "receipt.json"), "utf8"),
    );
    if (format !== FORMAT || (hashes && !overlap(receipt.matches, hashes))) return undefined;
    if (stamp !== stampOf(entry, receipt)) {
      if ((await hashFiles(contentDir(entry), receipt.files)) !== receipt.h1)
        throw new Error("its files have changed");
      try {
        writeReceipt(entry, receipt);
      } catch {
        // The receipt cannot be renewed in a read-only cache. The entry is still usable, and is hashed again each time.
      }
    }
    return { ...receipt, binary: join(contentDir(entry), receipt.executable) };
  } catch (error) {
    log.debug({ entry, error: messageOf(error) }, "ignoring a cache entry");
    return undefined;
  }
}

/** Records that an entry's files, as they are now, have been checked. */
export function writeReceipt(entry: string, receipt: Receipt): void {
  const binary = join(contentDir(entry), receipt.executable);
  if (!(statSync(binary).mode & 0o100)) chmodSync(binary, 0o755);
  const draft = join(entry, `receipt.${process.pid}`);
  writeFileSync(draft, JSON.stringify({ format: FORMAT, stamp: stampOf(entry, receipt), ...receipt }));
  renameSync(draft, join(entry, "receipt.json"));
}

function stampOf(entry: string, { files }: Receipt): string {
  return files
    .map((path) => statSync(join(contentDir(entry), path)))
    .map(({ size, mtimeMs, ctimeMs }) => `${size} ${mtimeMs} ${ctimeMs}`)
    .join();
}
