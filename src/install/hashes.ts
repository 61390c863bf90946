import { createHash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { digestFile } from "../base/index.js";

/** Whether text is a hash of a scheme that we can check. */
export function isHash(text: unknown): text is string {
  return typeof text === "string" && /^(h1:[A-Za-z\d+/]{43}=|zh:[\da-f]{64})$/.test(text);
}

/** Whether two lists of hashes have one in common, and so describe the same package. */
export function overlap(a: readonly string[], b: readonly string[]): boolean {
  return a.some((hash) => b.includes(hash));
}

/** Hashes as locks hold them: sorted, each once. */
export function mergeHashes(...lists: (readonly string[])[]): string[] {
  return [...new Set(lists.flat())].sort();
}

/** The `h1:` hash, which Go defined for modules, from each file's path and SHA-256. It is the same packed or unpacked. */
export function h1(digests: ReadonlyMap<string, string>): string {
  const hash = createHash("sha256");
  for (const path of [...digests.keys()].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))) {
    hash.update(`${digests.get(path)}  ${path}\n`);
  }
  return `h1:${hash.digest("base64")}`;
}

/** The paths, with forward slashes, of the files under a folder. */
export async function filesUnder(dir: string): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of await readdir(dir, { withFileTypes: true })) {
    if (!entry.isDirectory()) paths.push(entry.name);
    else for (const path of await filesUnder(join(dir, entry.name))) paths.push(`${entry.name}/${path}`);
  }
  return paths;
}

/** The `h1:` hash of these files of a folder. */
export async function hashFiles(dir: string, paths: readonly string[]): Promise<string> {
  const digests = new Map<string, string>();
  for (const path of paths) digests.set(path, await digestFile(join(dir, path)));
  return h1(digests);
}
