/**
 * Builds the package that an engine installs in place of a pinned provider. It has only a launcher and the
 * manifest's digest, so it is small enough to commit.
 */
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import semver from "semver";
import { PIN_FORMAT, type PinRecord } from "../assembly/index.js";
import { platformName } from "../install/index.js";
import { PLATFORMS } from "./engines.js";
import type { PluginFiles } from "./files.js";
import { archiveName, hashOf, zipOf } from "./zip.js";

/** The file that the launchers run, relative to tfmux's cache. */
export const RUNTIME_ENTRY = `runtime/pin-${PIN_FORMAT}.cjs`;

// Do not edit these launchers: their hashes are in users' locks, so any change needs a new PIN_FORMAT. They
// print errors to standard output, since an engine shows its first line and drops standard error.
const MISSING =
  "This provider is pinned with tfmux, which is missing or too old. Install the latest tfmux, and then run: tfmux install";
const NO_NODE = "This provider is pinned with tfmux, which needs Node. Install Node, and put it on the PATH.";

const POSIX = `#!/bin/sh
command -v node >/dev/null || { echo "${NO_NODE}"; exit 1; }
for cache in "$HOME/.cache" "$HOME/Library/Caches" ""; do
  entry=\${XDG_CACHE_HOME:-$cache}/tfmux/${RUNTIME_ENTRY}
  [ -f "$entry" ] && break
done
[ -f "$entry" ] || entry=$(tfmux pin-runtime ${PIN_FORMAT})
[ -f "$entry" ] && exec node "$entry" --pin "$0"
echo "${MISSING}"
exit 1
`;

const WINDOWS = [
  "@echo off",
  "setlocal",
  'if not defined XDG_CACHE_HOME set "XDG_CACHE_HOME=%LOCALAPPDATA%"',
  `set "entry=%XDG_CACHE_HOME%/tfmux/${RUNTIME_ENTRY}"`,
  `if not exist "%entry%" for /f "delims=" %%f in ('tfmux pin-runtime ${PIN_FORMAT}') do set "entry=%%f"`,
  `if not exist "%entry%" echo ${MISSING}& exit /b 1`,
  'node "%entry%" --pin "%~f0"',
  `if %errorlevel%==9009 echo ${NO_NODE}`,
  "exit /b %errorlevel%",
  "",
].join("\r\n");

/** A pin's package for every platform. */
export interface PinPackage {
  readonly version: string;
  /** The zips, by their paths within a filesystem mirror. */
  readonly zips: ReadonlyMap<string, Uint8Array>;
  /** The hashes for the engine's lock, which cover every platform. */
  readonly hashes: readonly string[];
}

/**
 * The two versions that a pin's package can take next to a release. The first is just above the release, and
 * so meets a module's `>=`. The second is just below, for a `<=`. Both include the digest, because a plugin
 * cache identifies a package by its version alone.
 */
export function pinVersions(release: string, { digest }: PinRecord): [string, string] {
  const own = semver.coerce(release)?.version ?? "0.0.0";
  return [`${semver.inc(own, "patch")}-tfmux.h${digest}`, `${own}-tfmux.h${digest}`];
}

/** Whether a version is that of a pin's package. */
export const isPinVersion = (version: string): boolean => /-tfmux\.h[0-9a-f]+$/.test(version);

/** Makes the package in memory. The same record gives the same hashes on any machine. */
export async function pinPackage(record: PinRecord, version: string): Promise<PinPackage> {
  const executable = `terraform-provider-${basename(record.address)}`;
  const zips = new Map<string, Uint8Array>();
  const hashes = new Set<string>();
  for (const platform of new Set([...PLATFORMS, platformName()])) {
    const [name, content] = platform.startsWith("windows")
      ? [`${executable}.cmd`, WINDOWS]
      : [executable, POSIX];
    const files: PluginFiles = new Map([
      [name, { content, executable: true }],
      ["pin.json", { content: JSON.stringify(record), executable: false }],
    ]);
    zips.set(
      `${record.address}/${archiveName(record.address, version, platform)}`,
      await buffer(zipOf(files)),
    );
    hashes.add(await hashOf(files));
  }
  return { version, zips, hashes: [...hashes].sort() };
}
