import { existsSync } from "node:fs";
import { TfmuxError } from "../base/index.js";
import { isVersion } from "./constraints.js";
import { readText } from "./files.js";
import { isHash, mergeHashes } from "./hashes.js";
import type { Pin } from "./types.js";

/** The lock's name. It lies beside the manifest. */
export const LOCK_FILE = "tfmux.lock.json";

const FORMAT = 1;

/** Pins by the manifest's provider names, so that two releases of one address each stay where they are. */
export type Lock = ReadonlyMap<string, Pin>;

/** Reads a lock. One that does not exist is empty. */
export function readLock(file: string): Lock {
  if (!existsSync(file)) return new Map();
  const damaged = (problem: string): TfmuxError =>
    new TfmuxError(
      "install",
      `${file} ${problem}. Repair it or restore it from version control; deleting it lets every version move.`,
    );
  const text = readText(file);
  let json: { formatVersion?: unknown; providers?: unknown } | null;
  try {
    json = JSON.parse(text);
  } catch {
    throw damaged(/^<{7}/m.test(text) ? "has an unresolved merge conflict" : "is not valid JSON");
  }
  const { formatVersion, providers } = json ?? {};
  if (typeof formatVersion === "number" && formatVersion > FORMAT) {
    throw new TfmuxError(
      "install",
      `${file} has format ${formatVersion}, and this tfmux reads up to ${FORMAT}. Upgrade tfmux.`,
    );
  }
  if (formatVersion !== FORMAT || typeof providers !== "object" || providers === null)
    throw damaged("is not a tfmux lock");
  return new Map(
    Object.entries(providers).map(([name, entry]) => {
      const { address, version, hashes } = entry ?? {};
      const valid =
        typeof address === "string" &&
        typeof version === "string" &&
        isVersion(version) &&
        Array.isArray(hashes) &&
        hashes.length > 0 &&
        hashes.every(isHash);
      if (!valid)
        throw damaged(`needs an address, an exact version and h1: or zh: hashes for ${JSON.stringify(name)}`);
      return [name, { address, version, hashes: mergeHashes(hashes) }];
    }),
  );
}

/** Writes a lock, in an order that keeps diffs small. */
export async function writeLock(file: string, lock: Lock): Promise<void> {
  const providers = Object.fromEntries([...lock].sort(([a], [b]) => (a < b ? -1 : 1)));
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await writeFileAtomic(file, `${JSON.stringify({ formatVersion: FORMAT, providers }, null, 2)}\n`);
}
