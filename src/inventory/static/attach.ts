/** `tfmux attach` and `tfmux detach`. */
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { loadStatic, type StaticPackage, staticPackage } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { parseManifest } from "../../manifest/index.js";
import { attach, attachedFiles, detach, installPlugin } from "../../packaging/index.js";
import { newestFirst } from "../../static/index.js";
import { allOrNothing } from "./all-or-nothing.js";
import { checkedRoutes, plainManifest, requireProject } from "./open.js";
import { staticStatus } from "./status.js";

interface Options {
  readonly manifest: string;
  readonly signal: AbortSignal;
}

/** Writes a manifest, if there is `text` for it, and the launchers for it and for these releases. Gives the files. */
export async function writeAttached(
  pkg: StaticPackage,
  text: string | undefined,
  sdks: readonly string[],
  { manifest, signal }: Options,
): Promise<string[]> {
  const [project, file] = [requireProject(manifest), resolve(manifest)];
  const versions = [
    ...new Set([...sdks, ...newestFirst(pkg.providers.flatMap(({ version }) => version ?? []))]),
  ];
  const files = [...(text === undefined ? [] : [file]), ...attachedFiles(project)];
  await installPlugin();
  return allOrNothing(files, signal, async () => {
    if (text !== undefined) await writeFileAtomic(file, text);
    await attach(project, file, pkg.name, versions);
    return files.map((path) => relative(".", path));
  });
}

async function requireStatic(manifest: string): Promise<StaticPackage> {
  const pkg = await loadStatic(manifest);
  if (pkg) return pkg;
  throw new TfmuxError(
    "usage",
    `${manifest} has no \`plugin\` providers. Give the static package a manifest of its own, with --manifest.`,
  );
}

/** `name` is for a project that has no manifest yet. */
export async function attachPackage(
  name: string | undefined,
  options: Options,
): Promise<{ name: string; files: string[] }> {
  const { manifest } = options;
  if (!name && !existsSync(manifest))
    throw new TfmuxError(
      "usage",
      `There is no ${manifest}, so name the package, as in \`tfmux attach aws\`.`,
    );
  const text = name && !existsSync(manifest) ? plainManifest(name) : undefined;
  const pkg = text ? staticPackage(parseManifest(text, manifest)) : await requireStatic(manifest);
  if (name && name !== pkg.name)
    throw new TfmuxError(
      "usage",
      `${manifest} is for ${pkg.name}. Give ${name} a manifest of its own, with --manifest.`,
    );
  requireProject(manifest);
  const { sdks } = await checkedRoutes(pkg, manifest);
  return { name: pkg.name, files: await writeAttached(pkg, text, sdks, options) };
}

/** Refuses while the real plugin would take over something that tfmux keeps from it. Says whether anything changed. */
export async function detachPackage(options: Options): Promise<{ name: string; changed: boolean }> {
  const pkg = await requireStatic(options.manifest);
  const { held, sdks } = await staticStatus(pkg, { ...options, allStacks: true });
  if (held.length > 0) {
    throw new TfmuxError(
      "usage",
      `Detached, ${pkg.name} ${sdks.join(" and ")} would serve everything, with no gate:\n${held.map((reason) => `  * ${reason}\n`).join("")}` +
        `Nothing was changed. Lift the pins with \`tfmux upgrade ${pkg.name}@${sdks.at(-1)} --all-stacks\`, and run \`pulumi up\` first.`,
    );
  }
  return { name: pkg.name, changed: await detach(requireProject(options.manifest), pkg.name) };
}
