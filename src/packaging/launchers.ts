import { VERSION } from "../base/index.js";
import type { PluginFile, PluginFiles } from "./files.js";

/** Which of tfmux's two plugin bundles a launcher runs. */
export type Server = "pulumi" | "terraform";

// Launchers print errors to standard output, since an engine shows its first line and drops standard error.
const NO_NODE =
  "tfmux found no node on the PATH. Install Node 22.9 or later, or use tfmux build --self-contained.";

/**
 * The start of a script that sets `$here` to the script's folder. It runs another program only if the script
 * was started through a link.
 */
const FIND_FOLDER = `#!/bin/sh
self=$0
[ -L "$self" ] && self=$(command -p readlink -f "$self")
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
`;

function script(content: string): PluginFile {
  return { content, executable: true };
}

/**
 * A shell script that starts a plugin with the `node` on the PATH. `runtime` is the bundles' folder, relative
 * to the script.
 */
function posixLauncher(server: Server, runtime: string): PluginFile {
  return script(`${FIND_FOLDER}command -v node >/dev/null || { echo "${NO_NODE}"; exit 1; }
exec node "$here/${runtime}/${server}.cjs" "$@"
`);
}

/** The batch file that does the same as `posixLauncher`. Status 9009 means that a command was not found. */
function windowsLauncher(server: Server, runtime: string): PluginFile {
  return script(
    `@node "%~dp0${runtime.replaceAll("/", "\\")}\\${server}.cjs" %*\r\n@if %errorlevel%==9009 echo ${NO_NODE}\r\n@exit /b %errorlevel%\r\n`,
  );
}

/**
 * Which launchers to write. OpenTofu runs the first file whose name fits, so its packages must have only one.
 */
export type Launchers = readonly ("posix" | "windows")[];

/** The scripts by which an engine starts a plugin. `executable` is the name that it looks for, without an extension. */
export function launcherFiles(
  server: Server,
  executable: string,
  launchers: Launchers = ["posix", "windows"],
  runtime = "runtime",
): PluginFiles {
  return new Map(
    launchers.map((kind) =>
      kind === "posix"
        ? [executable, posixLauncher(server, runtime)]
        : [`${executable}.cmd`, windowsLauncher(server, runtime)],
    ),
  );
}

/**
 * A shell script that starts a plugin with the Node in its own folder. `loader` is the dynamic loader that
 * this Node needs on Linux.
 */
export function carriedNodeLauncher(
  server: Server,
  platform: string,
  loader: string | undefined,
): PluginFile {
  const problem = `The Node in this tfmux build for ${platform} needs ${loader}, which this system lacks. Alpine has musl in place of glibc: use another image, or build with --node ${platform}=FILE and a Node for this system.`;
  const check = loader ? `[ -e ${loader} ] || { echo "${problem}"; exit 1; }\n` : "";
  return script(`${FIND_FOLDER}${check}exec "$here/runtime/node" "$here/runtime/${server}.cjs" "$@"\n`);
}

/**
 * The scripts that start the installed tfmux in place of a static plugin. `manifest` is relative to their
 * folder.
 */
export function attachedLaunchers(name: string, manifest: string, release = "other"): PluginFiles {
  const plugin = `plugins/resource-tfmux-v${VERSION}/pulumi-resource-tfmux`;
  const missing = `This project runs ${name} through tfmux. Install tfmux ${VERSION} or later, and then run: tfmux plugin install`;
  const posix = `${FIND_FOLDER}tfmux=\${PULUMI_HOME:-$HOME/.pulumi}/${plugin}
[ -x "$tfmux" ] || { echo "${missing}" >&2; exit 1; }
exec "$tfmux" --attached "$here"/'${manifest.replaceAll("'", "'\\''")}' ${release} "$@"
`;
  const windows = [
    '@setlocal & if not defined PULUMI_HOME set "PULUMI_HOME=%USERPROFILE%\\.pulumi"',
    `@"%PULUMI_HOME%/${plugin}.cmd" --attached "%~dp0${manifest.replaceAll("%", "%%")}" ${release} %*`,
  ];
  return new Map([
    [`pulumi-resource-${name}`, script(posix)],
    [`pulumi-resource-${name}.cmd`, script(`${windows.join("\r\n")}\r\n`)],
  ]);
}
