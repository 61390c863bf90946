import { existsSync, renameSync } from "node:fs";
import { chmod, copyFile, mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestFile, sha256 } from "../base/index.js";
import { withScratch } from "../base/scratch.js";

/** A file of a plugin's folder. */
export interface PluginFile {
  readonly content: string | Uint8Array | { readonly copyOf: string };
  readonly executable?: boolean;
}

/** The files of a plugin's folder, by their paths with forward slashes. */
export type PluginFiles = Map<string, PluginFile>;

/** Writes files under a folder, with modes that do not depend on the umask or on the originals. */
export async function writeFiles(dir: string, files: PluginFiles): Promise<void> {
  for (const [path, { content, executable }] of files) {
    const file = join(dir, path);
    await mkdir(dirname(file), { recursive: true });
    if (typeof content === "object" && "copyOf" in content) await copyFile(content.copyOf, file);
    else await writeFile(file, content);
    await chmod(file, executable ? 0o755 : 0o644);
  }
}

export async function digestOf({ content }: PluginFile): Promise<string> {
  return typeof content === "object" && "copyOf" in content ? digestFile(content.copyOf) : sha256(content);
}

/** Whether `dir` exists, and holds anything but exactly these files. */
export async function holdsOtherFiles(dir: string, files: PluginFiles): Promise<boolean> {
  if (!existsSync(dir)) return false;
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  if (entries.filter((entry) => !entry.isDirectory()).length !== files.size) return true;
  for (const [path, file] of files) {
    const wanted = await digestOf(file);
    if (!existsSync(join(dir, path)) || wanted !== (await digestFile(join(dir, path)))) return true;
  }
  return false;
}

/**
 * Makes `dir` hold exactly these files. An engine that reads the folder meanwhile never sees half a plugin.
 */
export async function writePlugin(dir: string, files: PluginFiles): Promise<void> {
  await mkdir(dirname(dir), { recursive: true });
  await withScratch(join(dirname(dir), `.${basename(dir)}-`), async (scratch) => {
    await writeFiles(join(scratch, "new"), files);
    // Both renames are synchronous, so Ctrl-C cannot come between them.
    if (existsSync(dir)) renameSync(dir, join(scratch, "old"));
    renameSync(join(scratch, "new"), dir);
  });
}
