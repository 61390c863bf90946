import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir, log, messageOf, readEntry, sha256, VERSION, writeEntry } from "../../base/index.js";
import { generateSchema } from "./schema.js";
import type { Package, SchemaOptions } from "./types.js";

/** Every edit of a manifest makes a new entry, so old ones are removed. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** A package's schema as JSON text, from the cache if it is there. */
export async function cachedSchema(pkg: Package, options: SchemaOptions): Promise<string> {
  // A binary under `dev_overrides`, or behind a script, can change its schema without changing its release.
  const releases = [...pkg.muxer.members.values()].map(({ release, schema }) => [
    release.fingerprint,
    schema.digest?.(),
  ]);
  const key = sha256(JSON.stringify([VERSION, sha256(pkg.parameter), releases, Boolean(options.standalone)]));
  const dir = join(cacheDir(), "packages");
  const cached = await readEntry(join(dir, key), key);
  if (cached) return cached.toString();

  const text = JSON.stringify(generateSchema(pkg, options));
  await writeEntry(join(dir, key), key, Buffer.from(text));
  try {
    for (const name of await readdir(dir)) {
      const file = join(dir, name);
      if ((await stat(file)).mtimeMs < Date.now() - KEEP_MS) await rm(file, { force: true });
    }
  } catch (error) {
    log.debug(`Old package schemas were not removed: ${messageOf(error)}`);
  }
  return text;
}
