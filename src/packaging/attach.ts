/**
 * Works out the files that make a Pulumi project start tfmux for a static package, or start the real plugin
 * again.
 */
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { portablePath, projectFileOf } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { attachedLaunchers } from "./launchers.js";
import { type PluginEntry, withPluginEntries } from "./project-file.js";

const FOLDER = "tfmux-plugins";

/** The files to write in order to attach or detach one package. */
export interface Attachment {
  /** The path of Pulumi.yaml. */
  readonly projectFile: string;
  /** The new text of that file. */
  readonly text: string;
  /** The package's folder of launchers. Any file in it that is not among `launchers` is to be deleted. */
  readonly folder: string;
  /** The launchers, by their paths in that folder, with forward slashes. */
  readonly launchers: Map<string, { readonly content: string; readonly executable: boolean }>;
}

export function projectFileIn(project: string): string {
  const file = projectFileOf(project);
  if (file) return file;
  throw new TfmuxError("usage", `There is no Pulumi.yaml in ${project}. Run this in the project.`);
}

function readProjectFile(file: string): string {
  const bytes = readFileSync(file);
  if (isUtf8(bytes)) return bytes.toString();
  throw new TfmuxError("usage", `${file} is not UTF-8. Save it in that encoding first.`);
}

/**
 * The files that put tfmux in front of the package `name`. Nothing is written here.
 *
 * Each of `versions` gets a launcher, and a program that names no release gets the first. A fallback launcher
 * serves all other releases, which would otherwise bypass tfmux. `text` is the content of Pulumi.yaml, if
 * that differs from the file's.
 */
export function attachment(
  project: string,
  manifest: string,
  name: string,
  versions: readonly string[],
  text?: string,
): Attachment {
  const projectFile = projectFileIn(project);
  const entries = [...new Set(versions), undefined].map(
    (version): PluginEntry => ({
      name,
      path: `${FOLDER}/${name}/${version ?? "other"}`,
      ...(version && { version }),
    }),
  );
  const launchers = entries.flatMap(({ path, version }) =>
    [...attachedLaunchers(name, portablePath(join(project, path), manifest), version)].map(
      ([file, { content }]) =>
        [`${version ?? "other"}/${file}`, { content: String(content), executable: true }] as const,
    ),
  );
  return {
    projectFile,
    text: withPluginEntries(
      text ?? readProjectFile(projectFile),
      projectFile,
      { name, folder: FOLDER },
      entries,
    ),
    folder: join(project, FOLDER, name),
    launchers: new Map(launchers),
  };
}

/** The manifest that a package's launchers name, if it is attached. */
export function attachedManifest(project: string, name: string): string | undefined {
  const dir = join(project, FOLDER, name, "other");
  const launcher = join(dir, `pulumi-resource-${name}`);
  const path =
    existsSync(launcher) && /--attached "\$here"\/'(.*)' other/.exec(readFileSync(launcher, "utf8"))?.[1];
  return path ? join(dir, path.replaceAll("'\\''", "'")) : undefined;
}

/** The files that remove tfmux from in front of the package `name`. Nothing is written here. */
export function detachment(project: string, name: string): Attachment {
  const projectFile = projectFileIn(project);
  const text = withPluginEntries(readProjectFile(projectFile), projectFile, { name, folder: FOLDER }, []);
  return { projectFile, text, folder: join(project, FOLDER, name), launchers: new Map() };
}
