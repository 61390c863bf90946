import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createFolder, mirrorOnlyConfig } from "../../src/testing/files.js";

/**
 * The folder of this test run, shared by its workers and by no other run. The first process to ask
 * makes it, and removes it on exit unless `TFMUX_KEEP` is set.
 */
export function runDir(): string {
  if (!process.env.TFMUX_RUN_DIR) {
    const dir = realpathSync(mkdtempSync(join(tmpdir(), "tfmux-run-")));
    process.env.TFMUX_RUN_DIR = dir;
    createFolder(dir).write("cli.tfrc", mirrorOnlyConfig(createFolder(join(dir, "mirror")).dir));
    process.once("exit", () => {
      if (process.env.TFMUX_KEEP) console.error(`Kept ${dir}`);
      else rmSync(dir, { recursive: true, force: true });
    });
  }
  return process.env.TFMUX_RUN_DIR;
}
