/** Remembers what takes long to work out from the schemas of a package's providers. */
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir, log, messageOf, readEntry, sha256, VERSION, writeEntry } from "../../base/index.js";
import type { Muxer } from "../../muxer/index.js";

/** Every edit of a manifest makes a new entry, so old ones are removed. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

export interface PackageEntry {
  /** Undefined if nothing is stored. */
  readonly text: string | undefined;
  store(text: string): Promise<void>;
}

/** The cache entry for a result that depends only on the muxer's schemas, the package's parameter and `inputs`. */
export async function packageEntry(
  muxer: Muxer,
  parameter: Uint8Array,
  inputs: readonly unknown[],
): Promise<PackageEntry> {
  // Under `dev_overrides`, or behind a script, one release can have another schema tomorrow.
  const releases = [...muxer.members.values()].map(({ release, schema }) => [release, schema.digest?.()]);
  const key = sha256(JSON.stringify([VERSION, sha256(parameter), releases, inputs]));
  const dir = join(cacheDir(), "packages");
  return {
    text: (await readEntry(join(dir, key), key))?.toString(),
    async store(text) {
      await writeEntry(join(dir, key), key, Buffer.from(text));
      try {
        for (const name of await readdir(dir)) {
          const file = join(dir, name);
          if ((await stat(file)).mtimeMs < Date.now() - KEEP_MS) await rm(file, { force: true });
        }
      } catch (error) {
        log.debug(`Old cache entries of packages were not removed: ${messageOf(error)}`);
      }
    },
  };
}
