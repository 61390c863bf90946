import { existsSync, renameSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { encodeParameter } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { withScratch } from "../../base/scratch.js";
import { PLATFORMS } from "../engines.js";
import { type PluginFiles, writeFiles } from "../files.js";
import { type BuildOptions, loadForBuild, platformsFor, preparePlugin } from "./package.js";

/** The top-level names that a build writes. */
const OURS = /^(pulumi-resource-.+|package\.json|parameter|pinned|runtime)$/;

const SCRATCH = ".tfmux-build-";

/** A stand-alone Pulumi plugin that has been built. */
export interface PulumiBuild {
  readonly name: string;
  readonly version: string;
  readonly out: string;
  readonly executable: string;
  /** The platforms of a self-contained or zipped build. */
  readonly platforms: readonly string[];
  /** With `zip`: the archives in `out`, and where the manifest says that they will be served. */
  readonly published?: { readonly archives: readonly string[]; readonly url: string | undefined };
}

/**
 * Lists the names in `out`. Throws unless an earlier build wrote them all, since this build will replace
 * them.
 */
async function checkPluginFolder(out: string): Promise<string[]> {
  const present = existsSync(out) ? (await readdir(out)).filter((name) => !name.startsWith(SCRATCH)) : [];
  const earlierBuild = existsSync(join(out, "runtime", "pulumi.cjs"));
  const foreign = present.find((name) => !earlierBuild || !OURS.test(name));
  if (foreign === undefined) return present;
  throw new TfmuxError(
    "usage",
    `${out} holds ${foreign}, which is not part of a plugin. Give --out a new or empty folder.`,
  );
}

/**
 * Replaces a folder's contents. The folder itself is kept, since it may be a mount point or a shell's working
 * directory.
 */
async function replaceContents(dir: string, files: PluginFiles): Promise<void> {
  await mkdir(dir, { recursive: true });
  await withScratch(join(dir, SCRATCH), async (scratch) => {
    await writeFiles(join(scratch, "new"), files);
    const [olds, news] = [await checkPluginFolder(dir), await readdir(join(scratch, "new"))];
    // The renames are synchronous, so Ctrl-C leaves either the old build or the new one.
    for (const name of olds) renameSync(join(dir, name), join(scratch, name));
    for (const name of news) renameSync(join(scratch, "new", name), join(dir, name));
  });
}

/**
 * Writes a manifest's package as a stand-alone Pulumi plugin, in place of an earlier build. A self-contained
 * build for several platforms gets a folder for each. With `zip`, each platform gets an archive, and the
 * folder's other files are kept.
 */
export async function buildPulumi(options: BuildOptions): Promise<PulumiBuild> {
  const { out, warn, selfContained, zip } = options;
  const loaded = await loadForBuild(options);
  const platforms = platformsFor(loaded.definition, options, zip ? PLATFORMS : []);
  const isSplit = selfContained && platforms.length > 1;
  const folders = new Map(platforms.map((platform) => [isSplit ? join(out, platform) : out, platform]));
  // The folders are checked first, so that the name history records nothing as published if the build cannot
  // be written.
  for (const dir of zip ? [] : folders.keys()) await checkPluginFolder(dir);
  const { publishDefinition } = await import("../../pulumi/package/index.js");
  const published = await publishDefinition(loaded, { warn });
  const { definition, muxer } = published;
  const { name, version } = definition;
  const executable = `pulumi-resource-${name}`;
  const plugin = { engine: "pulumi", executable, parameter: encodeParameter(definition) } as const;
  const filesFor = await preparePlugin(published, muxer, plugin, options).finally(muxer.close);

  if (zip) {
    const { pulumiArchiveName, writePulumiArchive } = await import("./pulumi-archive.js");
    const archives = new Map<string, PluginFiles>();
    for (const platform of platforms)
      archives.set(
        pulumiArchiveName(name, version, platform),
        await filesFor(platform, [platform.startsWith("windows") ? "windows" : "posix"]),
      );
    const replaced = await Promise.all(
      [...archives].map(([file, files]) => writePulumiArchive(join(out, file), files)),
    );
    if (replaced.includes(true))
      warn(
        `${out} had another build of ${name} ${version}, which is now replaced. Pulumi will not download it where it has the earlier one. Raise \`version\` in the manifest with each change.`,
      );
    return {
      name,
      version,
      out,
      executable,
      platforms,
      published: { archives: [...archives.keys()], url: definition.pluginDownloadURL },
    };
  }

  const builds = new Map<string, PluginFiles>();
  for (const [dir, platform] of folders) builds.set(dir, await filesFor(platform, ["posix", "windows"]));
  for (const [dir, files] of builds) await replaceContents(dir, files);
  const shown = isSplit ? join(out, "OS_ARCH") : out;
  return {
    name,
    version,
    out: shown,
    executable: join(shown, executable),
    platforms: selfContained ? platforms : [],
  };
}
