import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * The file of openpgp, which is never bundled, since its licence asks that users can replace it. A plugin has it
 * beside its bundle. It is the build for browsers: the one for Node lacks a package that it needs for some curves.
 */
export function openpgpFile(): string {
  const carried = join(import.meta.dirname, "openpgp.mjs");
  if (existsSync(carried)) return carried;
  return join(createRequire(import.meta.url).resolve("openpgp"), "../../openpgp.min.mjs");
}

export function loadOpenpgp(): Promise<typeof import("openpgp")> {
  return import(pathToFileURL(openpgpFile()).href);
}
