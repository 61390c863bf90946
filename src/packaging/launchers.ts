import type { PluginFiles } from "./files.js";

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
