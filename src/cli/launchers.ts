import { existsSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, realpath, rename, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { TfmuxError } from "../base/index.js";

/** A file of a plugin's folder. */
export interface PluginFile {
  readonly content: string | Uint8Array | { readonly copyOf: string };
  readonly executable?: boolean;
}

/** A plugin's folder, by path with forward slashes. */
export type PluginFiles = Map<string, PluginFile>;

/** A manifest made ready for a stand-alone plugin: its parameter, and the providers that travel with it. */
export interface BuiltPackage {
  readonly name: string;
  readonly version: string;
  readonly parameter: Uint8Array;
  readonly files: PluginFiles;
}

/** What a plugin's folder is to hold. */
export interface PluginOptions {
  readonly engine: "pulumi" | "terraform";
  /** The name by which the engine looks for it, without an extension. */
  readonly executable: string;
  /** Makes the plugin serve this one package. Its paths are read relative to the plugin's folder. */
  readonly parameter?: Uint8Array;
  /** Which launchers to write. Default: both. OpenTofu runs the first name that fits, so it must get only one. */
  readonly launchers?: readonly ("posix" | "windows")[];
}

/** The scripts by which an engine starts a plugin with the `node` on its PATH. */
export function launcherFiles(options: PluginOptions): PluginFiles {
  const { engine, executable, launchers = ["posix", "windows"] } = options;
  const files: PluginFiles = new Map();
  if (launchers.includes("posix")) {
    files.set(executable, {
      content: `#!/usr/bin/env node\nrequire("./runtime/${engine}.cjs");\n`,
      executable: true,
    });
    // Without it, a package.json further up would decide how Node reads a file that has no extension.
    files.set("package.json", { content: '{ "type": "commonjs" }\n' });
  }
  if (launchers.includes("windows")) {
    files.set(`${executable}.cmd`, {
      content: `@node "%~dp0runtime\\${engine}.cjs" %*\r\n`,
      executable: true,
    });
  }
  return files;
}

/** A plugin that needs nothing outside its folder but Node. The same options give the same bytes anywhere. */
export async function pluginFiles(options: PluginOptions): Promise<PluginFiles> {
  const files = launcherFiles(options);
  for (const name of [`${options.engine}.cjs`, `${options.engine}.bundle.cjs`, "LICENSES.txt"]) {
    files.set(`runtime/${name}`, { content: { copyOf: join(import.meta.dirname, name) } });
  }
  await addPackage(files, "openpgp", ["LICENSE", "dist/node/openpgp.min.cjs"]);
  if (options.parameter) {
    files.set("parameter", { content: options.parameter });
  } else {
    // Only a plugin that reads manifests has `import` providers to bundle.
    const esbuild = await addPackage(files, "esbuild", ["LICENSE.md", "lib/main.js"]);
    const binary = process.platform === "win32" ? "esbuild.exe" : "bin/esbuild";
    await addPackage(files, `@esbuild/${process.platform}-${process.arch}`, [binary], esbuild);
  }
  return files;
}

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

/** Makes `dir` hold exactly these files. An engine that looks meanwhile never sees half a plugin. */
export async function writePlugin(dir: string, files: PluginFiles): Promise<void> {
  await mkdir(dirname(dir), { recursive: true });
  const staging = await mkdtemp(join(dirname(dir), `.${basename(dir)}-`));
  try {
    await writeFiles(join(staging, "new"), files);
    if (existsSync(dir)) await rename(dir, join(staging, "old"));
    await rename(join(staging, "new"), dir);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** Copies part of an installed package to where the bundle's `require` finds it, and returns the original's folder. */
async function addPackage(
  files: PluginFiles,
  name: string,
  paths: readonly string[],
  from = import.meta.dirname,
): Promise<string> {
  const dir = (createRequire(join(from, "package.json")).resolve.paths(name) ?? [])
    .map((modules) => join(modules, name))
    .find((candidate) => existsSync(join(candidate, "package.json")));
  if (!dir) {
    throw new TfmuxError(
      "install",
      `The package ${name} is missing. Reinstall tfmux, with its optional dependencies.`,
    );
  }
  for (const path of ["package.json", ...paths]) {
    const content = { copyOf: join(dir, path) };
    files.set(`runtime/node_modules/${name}/${path}`, { content, executable: /esbuild(\.exe)?$/.test(path) });
  }
  return realpath(dir);
}
