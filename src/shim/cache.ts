import type { BigIntStats } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  cacheDir as defaultCacheDir,
  digestFile,
  packEntry,
  readEntry,
  sha256,
  writeEntry,
} from "../base/index.js";
import type { ProviderSchema } from "../schema/index.js";
import { encodeCatalogs, encodeIdentities, type SchemaBytes } from "./protocol/catalogs.js";

const schemaFile = (cacheDir: string, hash: string): string => join(cacheDir, "schemas", sha256(hash));

async function readSchema(file: string, key: string): Promise<SchemaBytes | undefined> {
  const body = await readEntry(file, key);
  if (!body) return undefined;
  const split = 4 + body.readUInt32BE();
  return { catalogs: body.subarray(4, split), identities: body.subarray(split) };
}

function joined({ catalogs, identities }: SchemaBytes): Buffer {
  const body = Buffer.concat([Buffer.alloc(4), catalogs, identities]);
  body.writeUInt32BE(catalogs.length);
  return body;
}

/** The schema of the binary with this hash, if it is cached and intact. */
export function readCachedSchema(cacheDir: string, hash: string): Promise<SchemaBytes | undefined> {
  return readSchema(schemaFile(cacheDir, hash), hash);
}

export async function writeCachedSchema(cacheDir: string, hash: string, bytes: SchemaBytes): Promise<void> {
  await writeEntry(schemaFile(cacheDir, hash), hash, joined(bytes));
}

/** A schema as a file that a build carries. Its entries are put in order, so equal schemas give equal bytes. */
export function packSchema(schema: ProviderSchema): Buffer {
  const body = joined({ catalogs: encodeCatalogs(schema), identities: encodeIdentities(schema) });
  return packEntry("", body);
}

export const readPackedSchema = (file: string): Promise<SchemaBytes | undefined> => readSchema(file, "");

function stampOf({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [dev, ino, size, mtimeNs, ctimeNs].join(" ");
}

const digesting = new Map<string, Promise<string>>();

/** Callers that ask at the same time share one reading of the file. */
function digestOnce(file: string, stamp: string): Promise<string> {
  const key = `${stamp} ${file}`;
  const digest = digesting.get(key) ?? digestFile(file).finally(() => digesting.delete(key));
  digesting.set(key, digest);
  return digest;
}

/** A file's SHA-256 in hex. It is remembered until the file changes, since a provider can be a gigabyte. */
export async function hashFile(path: string, cacheDir: string = defaultCacheDir()): Promise<string> {
  const real = await realpath(path);
  const memo = join(cacheDir, "hashes", sha256(real));
  const before = await stat(real, { bigint: true });
  const known = await readEntry(memo, stampOf(before));
  if (known) return known.toString();
  // A file can change again within one tick of its file system's clock, and keep its stamp.
  const tick = before.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
  const settled = Date.now() - Number(before.ctimeMs) > tick;
  const digest = await digestOnce(real, stampOf(before));
  if (settled) await writeEntry(memo, stampOf(before), Buffer.from(digest));
  return digest;
}
