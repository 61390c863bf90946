import type { PluginFile, PluginFiles } from "./files.js";

/** Which of the bundles a plugin runs. */
export type Server = "pulumi" | "terraform";

// An engine shows the first line of a launcher's standard output, and drops standard error.
const NO_NODE =
  "tfmux found no node on the PATH. Install Node 22 or later, or use tfmux build --self-contained.";

/** Only a link to the launcher needs a program that the shell does not have built in. */
const FIND_FOLDER = `#!/bin/sh
self=$0
[ -L "$self" ] && self=$(command -p readlink -f "$self")
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
`;

function script(content: string): PluginFile {
  return { content, executable: true };
}

/** Starts a plugin with the `node` on the PATH. `runtime` is the bundles' folder, from the launcher's. */
function posixLauncher(server: Server, runtime: string): PluginFile {
  return script(`${FIND_FOLDER}command -v node >/dev/null || { echo "${NO_NODE}"; exit 1; }
exec node "$here/${runtime}/${server}.cjs" "$@"
`);
}

/** The same, as a batch file. 9009 is the status of a command that was not found. */
function windowsLauncher(server: Server, runtime: string): PluginFile {
  return script(
    `@node "%~dp0${runtime.replaceAll("/", "\\")}\\${server}.cjs" %*\r\n@if %errorlevel%==9009 echo ${NO_NODE}\r\n@exit /b %errorlevel%\r\n`,
  );
}

/** Which launchers to write. OpenTofu runs the first name that fits, so it must get only one. */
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

/** Starts a plugin with the Node in its folder. `loader` is the part of Linux's C library that this Node starts through. */
export function carriedNodeLauncher(
  server: Server,
  platform: string,
  loader: string | undefined,
): PluginFile {
  const problem = `The Node in this tfmux build for ${platform} needs ${loader}, which this system lacks. Alpine has musl in place of glibc: use another image, or build with --node ${platform}=FILE and a Node for this system.`;
  const check = loader ? `[ -e ${loader} ] || { echo "${problem}"; exit 1; }\n` : "";
  return script(`${FIND_FOLDER}${check}exec "$here/runtime/node" "$here/runtime/${server}.cjs" "$@"\n`);
}
