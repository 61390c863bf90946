/** The files that make a Pulumi project launch tfmux for a static package, or the real plugin again. */
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { portablePath } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { attachedLaunchers } from "./launchers.js";
import { type PluginEntry, withPluginEntries } from "./project-file.js";

const FOLDER = "tfmux-plugins";

/** What attaching one package writes. */
export interface Attachment {
  /** Pulumi.yaml, and its text with the launchers named in it. */
  readonly projectFile: string;
  readonly text: string;
  /** The package's folder of launchers, which is to hold nothing else. */
  readonly folder: string;
  /** By their paths in that folder, with forward slashes. */
  readonly launchers: Map<string, { readonly content: string; readonly executable: boolean }>;
}

export function projectFileIn(project: string): string {
  const file = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"]
    .map((name) => join(project, name))
    .find(existsSync);
  if (file) return file;
  throw new TfmuxError("usage", `There is no Pulumi.yaml in ${project}. Run this in the project.`);
}

function readProjectFile(file: string): string {
  const bytes = readFileSync(file);
  if (isUtf8(bytes)) return bytes.toString();
  throw new TfmuxError("usage", `${file} is not UTF-8. Save it in that encoding first.`);
}

/**
 * The files that put tfmux in front of the package `name`. It writes nothing. Each of `versions` gets a launcher, and a
 * last one catches all other releases, which would otherwise pass tfmux by. A program that names no release gets the
 * first. `text` is that of Pulumi.yaml, if it differs from the file's.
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

/** The same for taking tfmux away again. */
export function detachment(project: string, name: string): Attachment {
  const projectFile = projectFileIn(project);
  const text = withPluginEntries(readProjectFile(projectFile), projectFile, { name, folder: FOLDER }, []);
  return { projectFile, text, folder: join(project, FOLDER, name), launchers: new Map() };
}
