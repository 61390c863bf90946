import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";

/** Where tools are kept. It ignores `XDG_CACHE_HOME`, which tests point at throw-away folders. */
export function toolsDir(): string {
  return process.env.TFMUX_TOOLS_DIR ?? join(homedir(), ".cache", "tfmux-tools");
}

/**
 * Fills `dir` once, however many processes ask, and returns the path that `fill` gave.
 * The folder is filled in place, because conda prefixes and virtual environments cannot be moved;
 * a marker written last tells a whole one from an interrupted one.
 */
export async function once(dir: string, fill: (dir: string) => Promise<string>): Promise<string> {
  const marker = `${dir}.ready`;
  const ready = (): string | undefined => {
    const path = existsSync(marker) ? readFileSync(marker, "utf8") : undefined;
    return path && existsSync(path) ? path : undefined;
  };
  const cached = ready();
  if (cached) return cached;

  mkdirSync(join(dir, ".."), { recursive: true });
  const retries = { retries: 14_400, factor: 1, minTimeout: 250 };
  const release = await lock(dir, { realpath: false, stale: 60_000, retries });
  try {
    const filledMeanwhile = ready();
    if (filledMeanwhile) return filledMeanwhile;
    rmSync(dir, { recursive: true, force: true });
    const path = await fill(dir);
    await writeFileAtomic(marker, path);
    return path;
  } finally {
    await release();
  }
}
