/** Packs a stand-alone plugin into the archive that Pulumi downloads. */
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type Pack, pack } from "tar-stream";
import { digestFile } from "../../base/index.js";
import { withScratch } from "../../base/scratch.js";
import type { PluginFiles } from "../files.js";

/** The file name that the engine asks a server for. */
export const pulumiArchiveName = (name: string, version: string, platform: string): string =>
  `pulumi-resource-${name}-v${version}-${platform.replace("_", "-")}.tar.gz`;

async function fill(tar: Pack, files: PluginFiles): Promise<void> {
  for (const [name, { content, executable }] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const header = { name, mode: executable ? 0o755 : 0o644, mtime: new Date(Date.UTC(2000, 0)) };
    if (typeof content === "object" && "copyOf" in content) {
      const { size } = await stat(content.copyOf);
      await pipeline(createReadStream(content.copyOf), tar.entry({ ...header, size }));
    } else tar.entry(header, Buffer.from(content));
  }
  tar.finalize();
}

/**
 * Writes an archive, always with the same bytes for the same files. Returns whether it replaced a different
 * archive.
 */
export async function writePulumiArchive(file: string, files: PluginFiles): Promise<boolean> {
  await mkdir(dirname(file), { recursive: true });
  return withScratch(join(dirname(file), `.${basename(file)}-`), async (scratch) => {
    const [tar, staged] = [pack(), join(scratch, "archive")];
    await Promise.all([pipeline(tar, createGzip(), createWriteStream(staged)), fill(tar, files)]);
    const replaces = existsSync(file) && (await digestFile(file)) !== (await digestFile(staged));
    await rename(staged, file);
    return replaces;
  });
}
