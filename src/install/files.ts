import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** The sorted names in a folder, or none if there is no such folder. */
export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir).sort();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

/** The name of the program in a folder: the first file called `stem`, alone or followed by `_` or `.`. */
export function executableIn(dir: string, stem: string): string | undefined {
  return namesIn(dir).find(
    (name) =>
      name.startsWith(stem) &&
      /^($|[_.])/.test(name.slice(stem.length)) &&
      statSync(join(dir, name), { throwIfNoEntry: false })?.isFile(),
  );
}
