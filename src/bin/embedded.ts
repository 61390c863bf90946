import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The package that `tfmux build` put beside the launcher, if this is a stand-alone plugin. */
export function embeddedPackage(): { parameter: Uint8Array; baseDir: string } | undefined {
  const baseDir = dirname(import.meta.dirname);
  const file = join(baseDir, "parameter");
  return existsSync(file) ? { parameter: readFileSync(file), baseDir } : undefined;
}
