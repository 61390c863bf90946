/** Entries in the cache folder. One that is stale, cut short or foreign is a miss. */
import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { sha256 } from "./digest.js";
import { messageOf } from "./error.js";
import { log } from "./log.js";

/** The first line of an entry says what it is for and what it must hold. */
function headerOf(key: string, body: Uint8Array): string {
  return `tfmux cache 1 ${sha256(key)} ${body.length} ${crc32(body).toString(16).padStart(8, "0")}\n`;
}

export const packEntry = (key: string, body: Uint8Array): Buffer =>
  Buffer.concat([Buffer.from(headerOf(key, body)), body]);

export async function readEntry(file: string, key: string): Promise<Buffer | undefined> {
  const bytes = await readFile(file).catch(() => Buffer.alloc(0));
  const start = bytes.indexOf("\n") + 1;
  const body = bytes.subarray(start);
  return start < 256 && bytes.toString("latin1", 0, start) === headerOf(key, body) ? body : undefined;
}

/** Stores an entry. A failure is only logged, since it only makes the next start slower. */
export async function writeEntry(file: string, key: string, body: Uint8Array): Promise<void> {
  try {
    const { default: writeFileAtomic } = await import("write-file-atomic");
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, packEntry(key, body), { fsync: false });
  } catch (error) {
    log.warn({ file }, `could not write to the cache: ${messageOf(error)}`);
  }
}
