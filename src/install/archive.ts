import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { openPromise } from "yauzl";
import { sha256 } from "../base/index.js";
import { h1 } from "./hashes.js";

const MAX_ENTRIES = 20_000;
const MAX_BYTES = 8 * 2 ** 30;
/** An archive that unpacks to more than this many times its size is refused. A real provider's ratio is about 7. */
const MAX_RATIO = 100;
const ALWAYS_ALLOWED_BYTES = 16 << 20;

/**
 * Unpacks a zip into a new folder, and gives its `h1:` hash. A second follows if the zip lists folders, because
 * OpenTofu counts those when it hashes an archive for a mirror's index.
 *
 * Nothing lands outside `dir`: yauzl refuses absolute and `..` paths, and a link becomes a plain file, as in OpenTofu.
 */
export async function unpack(archive: string, dir: string): Promise<[string, ...string[]]> {
  const zip = await openPromise(archive, { autoClose: false });
  try {
    if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
    const limit = Math.min(MAX_BYTES, ALWAYS_ALLOWED_BYTES + MAX_RATIO * zip.fileSize);
    const files = new Map<string, string>();
    const folders = new Map<string, string>();
    let total = 0;
    await mkdir(dir);
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileName;
      // A line break in a name could make two packages hash alike.
      if (name.includes("\n")) throw new Error(`the name ${JSON.stringify(name)} has a line break`);
      if (name.endsWith("/")) {
        folders.set(name, sha256(""));
        continue;
      }
      // yauzl holds each entry to the size that it declares.
      total += entry.uncompressedSize;
      if (total > limit) throw new Error(`it unpacks to more than ${Math.round(limit / 2 ** 20)} MiB`);
      const file = join(dir, name);
      const mode = (entry.externalFileAttributes >>> 16) & 0o100 ? 0o755 : 0o644;
      const hash = createHash("sha256");
      await mkdir(dirname(file), { recursive: true });
      await pipeline(
        await zip.openReadStreamPromise(entry),
        async function* (chunks: AsyncIterable<Buffer>) {
          for await (const chunk of chunks) {
            hash.update(chunk);
            yield chunk;
          }
        },
        createWriteStream(file, { flags: "wx", mode, highWaterMark: 1 << 20 }),
      );
      files.set(posix.normalize(name), hash.digest("hex"));
    }
    return folders.size === 0 ? [h1(files)] : [h1(files), h1(new Map([...files, ...folders]))];
  } finally {
    zip.close();
  }
}
