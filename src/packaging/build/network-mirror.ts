/**
 * Writes the archives and JSON files of a provider network mirror. An engine can also read the archives as a
 * filesystem mirror.
 */

import { createWriteStream, existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { readText, TfmuxError } from "../../base/index.js";
import { withStaging } from "../../install/staging.js";
import type { PluginFiles } from "../files.js";
import { archiveName, hashOf, zipOf } from "../zip.js";

const Index = z.looseObject({ versions: z.record(z.string(), z.unknown()) });
const Release = z.looseObject({
  archives: z.record(z.string(), z.looseObject({ hashes: z.array(z.string()).optional() })),
});

function readJson<T>(file: string, shape: z.ZodType<T>): T | undefined {
  if (!existsSync(file)) return undefined;
  const text = readText(file);
  try {
    return shape.parse(JSON.parse(text));
  } catch (cause) {
    const message = `${file} is not the JSON of a provider mirror. Repair it, or build into another folder.`;
    throw new TfmuxError("usage", message, { cause });
  }
}

const sorted = (entries: object): object =>
  Object.fromEntries(Object.entries(entries).sort(([a], [b]) => (a < b ? -1 : 1)));

/**
 * Adds one platform's build to `dir`, which is `MIRROR/HOST/NAMESPACE/TYPE`. Returns whether it replaced a
 * different build.
 */
export function addToNetworkMirror(
  dir: string,
  { version, platform }: { readonly version: string; readonly platform: string },
  files: PluginFiles,
  warn: (text: string) => void,
): Promise<boolean> {
  const [indexFile, releaseFile] = [join(dir, "index.json"), join(dir, `${version}.json`)];
  // `withStaging` locks the folder, since another build may be adding to the same JSON files.
  return withStaging(dir, { warn }, async (scratch) => {
    const [hash, url] = [await hashOf(files), archiveName(dir, version, platform)];
    await pipeline(zipOf(files), createWriteStream(join(scratch, url)));
    const [index, release] = [readJson(indexFile, Index), readJson(releaseFile, Release)];

    // Each file is put in place before the file that points to it.
    await rename(join(scratch, url), join(dir, url));
    const write = (file: string, data: object) => writeFileAtomic(file, `${JSON.stringify(data, null, 2)}\n`);
    await write(releaseFile, {
      ...release,
      archives: sorted({ ...release?.archives, [platform]: { hashes: [hash], url } }),
    });
    await write(indexFile, { ...index, versions: sorted({ ...index?.versions, [version]: {} }) });
    return release?.archives[platform]?.hashes?.includes(hash) === false;
  });
}
