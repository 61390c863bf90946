/** `tfmux attach` and `tfmux detach`. */
import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { loadStatic, type StaticPackage, staticPackage } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { checkedRoutes, plainManifest, requireProject, staticStatus } from "../inventory/index.js";
import { parseManifest } from "../manifest/index.js";
import { projectFileIn } from "../packaging/index.js";
import { newestFirst } from "../static/index.js";
import { merged, NO_CHANGES, withoutUnchanged } from "./changeset/change-set.js";
import { recover, writeChanges } from "./changeset/write.js";
import { attachChanges, detachChanges, INSTALL_PLUGIN } from "./remedies/pulumi/launchers.js";

interface Options {
  readonly manifest: string;
  readonly signal: AbortSignal;
}

async function requireStatic(manifest: string): Promise<StaticPackage> {
  const pkg = await loadStatic(manifest);
  if (pkg) return pkg;
  throw new TfmuxError(
    "usage",
    `${manifest} has no \`plugin\` providers. Give the static package a manifest of its own, with --manifest.`,
  );
}

/** Puts tfmux in front of a static package. `name` is only needed in a project that has no manifest yet. */
export async function attachPackage(
  name: string | undefined,
  options: Options,
): Promise<{ name: string; files: string[] }> {
  const { manifest } = options;
  const project = realpathSync(requireProject(manifest));
  await recover(project);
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
  const { sdks } = await checkedRoutes(pkg, manifest);
  const versions = [...sdks, ...newestFirst(pkg.providers.flatMap(({ version }) => version ?? []))];
  const file = text ? resolve(manifest) : realpathSync(manifest);
  const written = new Map(text ? [[file, { content: text }]] : []);
  await writeChanges(
    project,
    merged(written, attachChanges(NO_CHANGES, project, file, pkg.name, versions)),
    options.signal,
    [INSTALL_PLUGIN],
  );
  const files = [...written.keys(), projectFileIn(project), resolve(project, "tfmux-plugins")];
  return { name: pkg.name, files: files.map((path) => relative(".", path)) };
}

/**
 * Lets the engine start the real plugin again. It refuses while a pin or the gate still holds something back from that
 * plugin. `changed` is false if tfmux was not attached.
 */
export async function detachPackage(options: Options): Promise<{ name: string; changed: boolean }> {
  const project = realpathSync(requireProject(options.manifest));
  await recover(project);
  const pkg = await requireStatic(options.manifest);
  const { held, sdks } = await staticStatus(pkg, { ...options, allStacks: true });
  if (held.length > 0) {
    throw new TfmuxError(
      "usage",
      `Detached, ${pkg.name} ${sdks.join(" and ")} would serve everything, with no gate:\n${held.map((reason) => `  * ${reason}\n`).join("")}` +
        `Nothing was changed. Lift the pins with \`tfmux upgrade ${pkg.name}@${sdks.at(-1)} --all-stacks\`, and run \`pulumi up\` first. ` +
        "That command leaves a pin that has a pattern, so remove such a rule from the manifest yourself.",
    );
  }
  const changes = withoutUnchanged(detachChanges(project, pkg.name));
  await writeChanges(project, changes, options.signal);
  return { name: pkg.name, changed: changes.size > 0 };
}
