import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Definition } from "./definition.js";

/** The names of a Pulumi project's file, in the order in which the engine tries them. */
const PROJECT_FILES = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"];

/** The path of the Pulumi project file in a folder. Undefined if the folder is not a project. */
export const projectFileOf = (dir: string): string | undefined =>
  PROJECT_FILES.map((name) => join(dir, name)).find(existsSync);

/**
 * The folder of the nearest `Pulumi.yaml` at or above `cwd`, or else `cwd`. The engine starts a plugin in the
 * shell's folder, the project's or the program's, depending on the command.
 */
export function findBaseDir(cwd: string): string {
  for (let dir = resolve(cwd); ; dir = dirname(dir)) {
    if (projectFileOf(dir)) return dir;
    if (dirname(dir) === dir) return resolve(cwd);
  }
}

/** A relative path with forward slashes, which works on every platform. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

/** The folder that the paths of a definition's local providers are relative to. */
export function filesRoot({ manifestFile }: Pick<Definition, "manifestFile">, baseDir: string): string {
  return manifestFile === undefined ? resolve(baseDir) : dirname(resolve(baseDir, manifestFile));
}
