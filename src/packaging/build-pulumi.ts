import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { encodeParameter } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { type PluginFiles, writeFiles } from "./files.js";
import { type BuildOptions, loadForBuild, platformsFor, preparePlugin } from "./package.js";

/** The top-level names that a build writes. */
const OURS = /^(pulumi-resource-.+|package\.json|parameter|pinned|runtime)$/;

/** A stand-alone plugin. */
export interface PulumiBuild {
  readonly name: string;
  readonly version: string;
  readonly out: string;
  readonly executable: string;
  /** Those of a self-contained one. */
  readonly platforms: readonly string[];
}

/** The names in `out`, which a build may replace only if an earlier build wrote them all. */
async function checkPluginFolder(out: string): Promise<string[]> {
  const present = existsSync(out) ? await readdir(out) : [];
  const earlierBuild = existsSync(join(out, "runtime", "pulumi.cjs"));
  const foreign = present.find((name) => !earlierBuild || !OURS.test(name));
  if (foreign === undefined) return present;
  throw new TfmuxError(
    "usage",
    `${out} holds ${foreign}, which is no part of a plugin. Give --out a new or empty folder.`,
  );
}

/**
 * Writes a manifest's package as a stand-alone Pulumi plugin, in place of an earlier one. A self-contained one for
 * several platforms gets a folder for each.
 */
export async function buildPulumi(options: BuildOptions): Promise<PulumiBuild> {
  const { out, warn, selfContained } = options;
  const loaded = await loadForBuild(options);
  const platforms = platformsFor(loaded.definition, options, []);
  const isSplit = selfContained && platforms.length > 1;
  const folders = new Map(platforms.map((platform) => [isSplit ? join(out, platform) : out, platform]));
  // Before the history records anything as published.
  for (const dir of folders.keys()) await checkPluginFolder(dir);
  const { publishDefinition } = await import("../pulumi/package/index.js");
  const published = await publishDefinition(loaded, { warn });
  const { definition, muxer } = published;
  const { name, version } = definition;
  const executable = `pulumi-resource-${name}`;
  const plugin = { engine: "pulumi", executable, parameter: encodeParameter(definition) } as const;
  const filesFor = await preparePlugin(published, muxer, plugin, options).finally(muxer.close);

  const builds = new Map<string, PluginFiles>();
  for (const [dir, platform] of folders) builds.set(dir, await filesFor(platform, ["posix", "windows"]));
  for (const [dir, files] of builds) {
    // The folder itself stays, since it may be a mount or the shell's own.
    for (const entry of await checkPluginFolder(dir)) await rm(join(dir, entry), { recursive: true });
    await writeFiles(dir, files);
  }
  const shown = isSplit ? join(out, "OS_ARCH") : out;
  return {
    name,
    version,
    out: shown,
    executable: join(shown, executable),
    platforms: selfContained ? platforms : [],
  };
}
