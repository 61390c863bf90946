/** The package that stands in for a pinned provider: a launcher and a digest, small enough to commit. */
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import semver from "semver";
import { PIN_FORMAT, type PinRecord } from "../assembly/index.js";
import { platformName } from "../install/index.js";
import { PLATFORMS } from "./engines.js";
import type { PluginFiles } from "./files.js";
import { archiveName, hashOf, zipOf } from "./zip.js";

/** The file, within tfmux's cache, that starts the runtime. */
export const RUNTIME_ENTRY = `runtime/pin-${PIN_FORMAT}.cjs`;

// The launchers are frozen: their hashes are in users' locks. A change needs a new PIN_FORMAT.
// An engine shows the first line of standard output, and drops standard error.
const MISSING =
  "This provider is pinned with tfmux, which is missing or too old. Run: npm install --global tfmux, then: tfmux install";

const POSIX = `#!/bin/sh
for cache in "$HOME/.cache" "$HOME/Library/Caches" ""; do
  entry=\${XDG_CACHE_HOME:-$cache}/tfmux/${RUNTIME_ENTRY}
  [ -f "$entry" ] && break
done
[ -f "$entry" ] || entry=$(tfmux pin-runtime ${PIN_FORMAT})
[ -f "$entry" ] && command -v node >/dev/null && exec node "$entry" --pin "$0"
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
  "",
].join("\r\n");

/** A pin's package for every platform. */
export interface PinPackage {
  readonly version: string;
  /** By path within a filesystem mirror. */
  readonly zips: ReadonlyMap<string, Uint8Array>;
  /** For the engine's lock. They cover every platform. */
  readonly hashes: readonly string[];
}

/**
 * The versions that a pin may take beside a release. The first lies just above it, and so passes a module's `>=`; the
 * second just below, for a `<=`. A plugin cache knows a package by its version alone, so each names the content.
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
