/** Makes a Pulumi project launch tfmux for a static package, or the real plugin again. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isMap, isSeq, parseDocument } from "yaml";
import { portablePath } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { writePlugin } from "./files.js";
import { attachedLaunchers } from "./launchers.js";

const FOLDER = "tfmux-plugins";

function projectFile(project: string): string {
  const file = ["Pulumi.yaml", "Pulumi.yml"].map((name) => join(project, name)).find(existsSync);
  if (file) return file;
  throw new TfmuxError("usage", `There is no Pulumi.yaml in ${project}. Run this in the project.`);
}

/** What attaching changes. */
export const attachedFiles = (project: string): string[] => [projectFile(project), join(project, FOLDER)];

/** Puts these in the place of tfmux's entries for the package. Says whether that changed the file. */
async function writeEntries(project: string, name: string, entries: readonly object[]): Promise<boolean> {
  const file = projectFile(project);
  const text = readFileSync(file, "utf8");
  const document = parseDocument(text);
  const list = document.getIn(["plugins", "providers"]);
  if (document.errors.length > 0 || !(list == null || isSeq(list)))
    throw new TfmuxError(
      "usage",
      `${file} cannot be read: ${document.errors[0]?.message ?? "`plugins.providers` is not a list"}. Correct it first.`,
    );
  const items = isSeq(list) ? list.items : [];
  const own = items.filter((item) => isMap(item) && item.get("name") === name);
  if (own.some((item) => isMap(item) && !String(item.get("path")).startsWith(`${FOLDER}/`)))
    throw new TfmuxError(
      "usage",
      `${file} already names a plugin of its own for ${name}. Remove that entry of \`plugins.providers\` first.`,
    );
  if (JSON.stringify(own) === JSON.stringify(entries)) return false;

  const kept = [
    ...items.filter((item) => !own.includes(item)),
    ...entries.map((entry) => document.createNode(entry, { flow: true })),
  ];
  if (!isMap(document.get("plugins"))) document.set("plugins", document.createNode({}));
  if (isSeq(list)) list.items = kept;
  else document.setIn(["plugins", "providers"], document.createNode(kept));
  if (kept.length === 0) document.deleteIn(["plugins", "providers"]);
  if (JSON.stringify(document.get("plugins")) === "{}") document.delete("plugins");
  await writeFileAtomic(
    file,
    document.toString({ lineWidth: 0 }).replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n"),
  );
  return true;
}

/**
 * Each release gets an entry, and a last one catches all others, which would otherwise pass tfmux by. A program that
 * names no release gets the first. Says whether Pulumi.yaml changed.
 */
export async function attach(
  project: string,
  manifest: string,
  name: string,
  versions: readonly string[],
): Promise<boolean> {
  const launchers = [...versions, undefined].map((version) => ({
    name,
    path: `${FOLDER}/${name}/${version ?? "other"}`,
    version,
  }));
  const changed = await writeEntries(project, name, launchers);
  const files = launchers.flatMap(({ path, version }) => {
    const own = attachedLaunchers(name, portablePath(join(project, path), manifest), version);
    return [...own].map(([file, content]) => [`${version ?? "other"}/${file}`, content] as const);
  });
  await writePlugin(join(project, FOLDER, name), new Map(files));
  return changed;
}

export async function detach(project: string, name: string): Promise<boolean> {
  const changed = await writeEntries(project, name, []);
  await rm(join(project, FOLDER, name), { recursive: true, force: true });
  if (existsSync(join(project, FOLDER)) && readdirSync(join(project, FOLDER)).length === 0)
    await rmdir(join(project, FOLDER));
  return changed;
}
