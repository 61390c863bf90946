import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Definition } from "./definition.js";

const PROJECT_FILES = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

/**
 * The folder of the nearest `Pulumi.yaml` at or above `cwd`, or else `cwd`. The engine starts a plugin in the
 * shell's folder, the project's or the program's, depending on the command.
 */
export function findBaseDir(cwd: string): string {
  for (let dir = resolve(cwd); ; dir = dirname(dir)) {
    if (PROJECT_FILES.some((name) => existsSync(join(dir, name)))) return dir;
    if (dirname(dir) === dir) return resolve(cwd);
  }
}

/** A relative path with forward slashes, which works on every platform. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

/** The folder that the paths of a definition's local providers are relative to. */
export function pinRoot({ manifestFile }: Pick<Definition, "manifestFile">, baseDir: string): string {
  return manifestFile === undefined ? resolve(baseDir) : dirname(resolve(baseDir, manifestFile));
}
