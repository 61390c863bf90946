/**
 * Installs the copy of tfmux that the launchers of pins run. It is in the cache, so that the engine needs no
 * tfmux on its PATH.
 */
import { existsSync, readFileSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import semver from "semver";
import writeFileAtomic from "write-file-atomic";
import { cacheDir, sha256, VERSION } from "../base/index.js";
import { withScratch } from "../base/scratch.js";
import { writeFiles } from "./files.js";
import { RUNTIME_ENTRY } from "./pin-package.js";
import { pluginFiles } from "./runtime.js";

/** This installation's own entry point for pins. */
export const ownPinRuntime = (): string => join(import.meta.dirname, "terraform.cjs");

/**
 * Copies this tfmux into the cache, unless a later version is there already, which can serve earlier pins
 * too.
 */
export async function installPinRuntime(): Promise<void> {
  const entry = join(cacheDir(), RUNTIME_ENTRY);
  const [, cached = "", cachedVersion] =
    /"\.\/((.+)_\w+)\//.exec(existsSync(entry) ? readFileSync(entry, "utf8") : "") ?? [];
  const isLater = semver.gt(semver.valid(cachedVersion) ?? VERSION, VERSION);
  if (isLater && existsSync(join(dirname(entry), cached))) return;

  // Each copy has a folder of its own, so that no file is replaced under a provider that is starting.
  const name = `${VERSION}_${sha256(readFileSync(join(import.meta.dirname, "terraform.bundle.cjs"))).slice(0, 12)}`;
  const dir = join(dirname(entry), name);
  if (!existsSync(dir)) {
    await mkdir(dirname(dir), { recursive: true });
    await withScratch(join(dirname(dir), ".new-"), async (staging) => {
      await writeFiles(
        join(staging, name),
        await pluginFiles({ engine: "terraform", executable: "", launchers: [] }),
      );
      await rename(join(staging, name), dir);
    }).catch((error: unknown) => {
      // Another process may have installed the same copy first.
      if (!existsSync(dir)) throw error;
    });
  }
  if (cached !== name) await writeFileAtomic(entry, `require("./${name}/runtime/terraform.cjs");\n`);
}
