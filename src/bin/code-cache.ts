import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

/** Each run adds the functions that it compiled, so the first few runs together cover the usual commands. */
const LEARNING_RUNS = 4;
const FILES_KEPT = 24;
/** A checksum, because V8 trusts the bytes that it is given, then the number of runs so far. */
const HEADER_BYTES = 5;

/** A compiled script, and a way to store its code for the next process. */
export interface CachedScript {
  readonly script: Script;
  /** Does its work at most once, and never fails: the cache only saves time. */
  readonly save: () => void;
}

/**
 * Where compiled code is kept: in the cache or, on a runner whose home cannot be written, in the temporary folder.
 * What lies there is run, so a folder that another user could have filled is never used.
 */
export function codeCacheDir(cache: string, temporary: string): string | undefined {
  const [own, user] = [join(cache, "code"), process.getuid?.()];
  if (canWrite(own)) return own;
  const shared = join(temporary, `tfmux-code-${user ?? "cache"}`);
  if (!canWrite(shared)) return undefined;
  // Windows gives each user a temporary folder.
  if (user === undefined) return shared;
  const stats = lstatSync(shared);
  return stats.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0 ? shared : undefined;
}

function canWrite(dir: string): boolean {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    accessSync(dir, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Compiles with V8's code cache, which halves start-up. The name of `cacheFile` must identify the source. */
export function compileCached(
  source: string,
  options: { filename: string; cacheFile: string | undefined },
): CachedScript {
  const { filename, cacheFile } = options;
  if (cacheFile === undefined) return { script: new Script(source, { filename }), save() {} };
  const stored = read(cacheFile);
  const script = new Script(source, { filename, cachedData: stored?.subarray(HEADER_BYTES) });
  const runs = stored && !script.cachedDataRejected ? stored.readUInt8(HEADER_BYTES - 1) : 0;
  let due = runs < LEARNING_RUNS;
  return {
    script,
    save() {
      if (!due) return;
      due = false;
      try {
        write(cacheFile, Buffer.concat([Buffer.of(0, 0, 0, 0, runs + 1), script.createCachedData()]));
        if (runs === 0) prune(dirname(cacheFile));
      } catch {
        // A read-only or full disk leaves start-up slower, and nothing else.
      }
    },
  };
}

function checksum(file: string, entry: Buffer): number {
  return crc32(entry.subarray(4), crc32(basename(file)));
}

function read(file: string): Buffer | undefined {
  try {
    const entry = readFileSync(file);
    return entry.readUInt32BE(0) === checksum(file, entry) ? entry : undefined;
  } catch {
    return undefined;
  }
}

function write(file: string, entry: Buffer): void {
  entry.writeUInt32BE(checksum(file, entry));
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.${process.pid}`, entry);
  renameSync(`${file}.${process.pid}`, file);
}

function prune(dir: string): void {
  const newestFirst = readdirSync(dir)
    .map((name) => ({ path: join(dir, name), time: statSync(join(dir, name)).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  for (const { path } of newestFirst.slice(FILES_KEPT)) rmSync(path, { force: true });
}
