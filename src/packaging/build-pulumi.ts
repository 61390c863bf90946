import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { encodeParameter } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { writeFiles } from "./files.js";
import { type BuildOptions, loadForBuild, pinnedFiles } from "./package.js";
import { pluginFiles } from "./runtime.js";

/** The top-level names that a build writes. */
const OURS = /^(pulumi-resource-.+|package\.json|parameter|pinned|runtime)$/;

/** A stand-alone plugin. */
export interface PulumiBuild {
  readonly name: string;
  readonly version: string;
  readonly out: string;
  readonly executable: string;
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

/** Writes a manifest's package as a stand-alone Pulumi plugin, in place of an earlier one. */
export async function buildPulumi(options: BuildOptions): Promise<PulumiBuild> {
  const { out, warn } = options;
  // Before the history records anything as published.
  await checkPluginFolder(out);
  const { publishDefinition } = await import("../pulumi/package/index.js");
  const { definition, baseDir, muxer } = await publishDefinition(await loadForBuild(options), { warn });
  await muxer.close();

  const { name, version } = definition;
  const executable = `pulumi-resource-${name}`;
  const pinned = await pinnedFiles(definition, baseDir);
  const files = await pluginFiles({ engine: "pulumi", executable, parameter: encodeParameter(definition) });
  // The folder itself stays, since it may be a mount or the shell's own.
  for (const entry of await checkPluginFolder(out)) await rm(join(out, entry), { recursive: true });
  await writeFiles(out, new Map([...files, ...pinned]));
  return { name, version, out, executable: join(out, executable) };
}
