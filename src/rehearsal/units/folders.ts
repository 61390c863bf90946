/** Walks a repository's folders. It loads no parser, so that a command can cheaply learn that it has nothing to do. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** Whether a folder holds a file or folder with one of these names. */
export const has = (dir: string, ...names: string[]): boolean =>
  names.some((name) => existsSync(join(dir, name)));

/** A folder and all those below it, without hidden folders and those that tools fill. */
export function foldersUnder(dir: string): string[] {
  const isSearched = (name: string): boolean =>
    !/^\.(?!terragrunt-stack$)|^(node_modules|terraform(\.tfstate)?\.d)$/.test(name);
  try {
    const below = readdirSync(dir, { withFileTypes: true }).filter(
      (one) => one.isDirectory() && isSearched(one.name),
    );
    return [
      dir,
      ...below
        .map(({ name }) => join(dir, name))
        .sort()
        .flatMap(foldersUnder),
    ];
  } catch {
    // A folder that cannot be read holds nothing that could be planned.
    return [];
  }
}

/** Whether a folder at or below `top` has one of the two places that record a pin: the engine's lock, or its packages. */
export const mayHavePins = (top: string): boolean =>
  foldersUnder(top).some((dir) => has(dir, ".terraform.lock.hcl", "terraform.d"));
