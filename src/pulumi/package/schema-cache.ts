import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { cacheDir, log, messageOf, sha256, VERSION } from "../../base/index.js";
import { generateSchema } from "./schema.js";
import type { Package, SchemaOptions } from "./types.js";

/** Every edit of a manifest makes a new entry, so old ones are removed. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/**
 * A package's schema as JSON text, from the cache if it is there and whole. An entry's first line names its key
 * and the digest of the rest. The cache only saves time: any failure to use it is ignored.
 */
export async function cachedSchema(pkg: Package, options: SchemaOptions): Promise<string> {
  // Under `dev_overrides`, or behind a script, one release can have another schema tomorrow.
  const releases = [...pkg.muxer.members.values()].map(({ release, schema }) => [
    release.fingerprint,
    schema.digest?.(),
  ]);
  const key = sha256(JSON.stringify([VERSION, sha256(pkg.parameter), releases, Boolean(options.standalone)]));
  const dir = join(cacheDir(), "packages");
  const headerOf = (body: string | Uint8Array): string => `${key} ${sha256(body)}\n`;

  const entry = await readFile(join(dir, key)).catch(() => Buffer.alloc(0));
  const start = entry.indexOf("\n") + 1;
  const body = entry.subarray(start);
  if (entry.toString("utf8", 0, start) === headerOf(body)) return body.toString();

  const text = JSON.stringify(generateSchema(pkg, options));
  try {
    await mkdir(dir, { recursive: true });
    await writeFileAtomic(join(dir, key), headerOf(text) + text, { fsync: false });
    for (const name of await readdir(dir)) {
      const file = join(dir, name);
      if ((await stat(file)).mtimeMs < Date.now() - KEEP_MS) await rm(file, { force: true });
    }
  } catch (error) {
    log.debug(`The package schema was not cached: ${messageOf(error)}`);
  }
  return text;
}
