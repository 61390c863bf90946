import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { TfmuxError } from "../base/index.js";
import { openpgpFile } from "../install/index.js";
import type { PluginFiles } from "./files.js";
import { type Launchers, launcherFiles, type Server } from "./launchers.js";

/** What a plugin's folder is to hold. */
export interface PluginOptions {
  readonly engine: Server;
  readonly executable: string;
  /** Makes the plugin serve this one package. Its paths are read relative to the plugin's folder. */
  readonly parameter?: Uint8Array;
  readonly launchers?: Launchers | undefined;
}

/**
 * The files of a plugin that needs nothing outside its folder but Node. The same options give the same bytes
 * on any machine.
 */
export async function pluginFiles(options: PluginOptions): Promise<PluginFiles> {
  const files = launcherFiles(options.engine, options.executable, options.launchers);
  for (const name of [`${options.engine}.cjs`, `${options.engine}.bundle.cjs`, "LICENSES.txt"]) {
    files.set(`runtime/${name}`, { content: { copyOf: join(import.meta.dirname, name) } });
  }
  // OpenPGP is copied out of its package, since builds get committed and most repositories ignore
  // `node_modules` and `dist`.
  const openpgp = openpgpFile();
  files.set("runtime/openpgp.mjs", { content: { copyOf: openpgp } });
  files.set("runtime/openpgp.LICENSE.txt", { content: { copyOf: join(openpgp, "../../LICENSE") } });
  if (options.parameter) {
    files.set("parameter", { content: options.parameter });
  } else {
    // Only a plugin that reads manifests needs esbuild, to bundle their `import` providers.
    const esbuild = await addPackage(files, "esbuild", ["LICENSE.md", "lib/main.js"]);
    const binary = process.platform === "win32" ? "esbuild.exe" : "bin/esbuild";
    await addPackage(files, `@esbuild/${process.platform}-${process.arch}`, [binary], esbuild);
  }
  return files;
}

function findPackage(name: string, from: string): string {
  const dir = (createRequire(join(from, "package.json")).resolve.paths(name) ?? [])
    .map((modules) => join(modules, name))
    .find((candidate) => existsSync(join(candidate, "package.json")));
  if (!dir) {
    throw new TfmuxError(
      "install",
      `The package ${name} is missing. Reinstall tfmux, with its optional dependencies.`,
    );
  }
  return dir;
}

/** Copies part of an installed package to where the bundle's `require` finds it, and returns the original's folder. */
async function addPackage(
  files: PluginFiles,
  name: string,
  paths: readonly string[],
  from = import.meta.dirname,
): Promise<string> {
  const dir = findPackage(name, from);
  for (const path of ["package.json", ...paths]) {
    const content = { copyOf: join(dir, path) };
    files.set(`runtime/node_modules/${name}/${path}`, { content, executable: /esbuild(\.exe)?$/.test(path) });
  }
  return realpath(dir);
}
