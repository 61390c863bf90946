import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { TfmuxError } from "../base/index.js";
import { type BuiltPackage, pluginFiles, writeFiles } from "./launchers.js";

/** The top-level names that a build writes. */
const OURS = /^(pulumi-resource-.+|package\.json|parameter|pinned|runtime)$/;

/** The names in `out`, which a build may replace only if an earlier build wrote them all. */
export async function checkPluginFolder(out: string): Promise<string[]> {
  const present = existsSync(out) ? await readdir(out) : [];
  const earlierBuild = existsSync(join(out, "runtime", "pulumi.cjs"));
  const foreign = present.find((name) => !earlierBuild || !OURS.test(name));
  if (foreign === undefined) return present;
  throw new TfmuxError(
    "usage",
    `${out} holds ${foreign}, which is no part of a plugin. Give --out a new or empty folder.`,
  );
}

/** Writes a stand-alone Pulumi plugin into `out`, in place of an earlier one, and says how to use it. */
export async function buildPulumi({ pkg, out }: { pkg: BuiltPackage; out: string }): Promise<string> {
  const executable = `pulumi-resource-${pkg.name}`;
  const files = await pluginFiles({ engine: "pulumi", executable, parameter: pkg.parameter });
  // The folder itself stays, since it may be a mount or the shell's own.
  for (const name of await checkPluginFolder(out)) await rm(join(out, name), { recursive: true });
  await writeFiles(out, new Map([...files, ...pkg.files]));
  return `Wrote ${join(out, executable)}. Install it with:\n  pulumi plugin install resource ${pkg.name} ${pkg.version} --file ${out}`;
}
