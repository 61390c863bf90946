/** The changes that attach tfmux to a static package, or detach it. */
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import {
  type Attachment,
  attachment,
  detachment,
  installPlugin,
  projectFileIn,
} from "../../../packaging/index.js";
import { type ChangeSet, isFile, type NewFile } from "../../changeset/change-set.js";
import type { PostWriteStep } from "../../changeset/write.js";

/** Installs tfmux's plugin into Pulumi's plugin cache, which is where the launchers start it from. */
export const INSTALL_PLUGIN: PostWriteStep = { paths: [], run: async () => void (await installPlugin()) };

function changesOf({ projectFile, text, folder, launchers }: Attachment): ChangeSet {
  const present = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return new Map<string, NewFile | null>([
    ...present
      .map((path) => join(folder, path))
      .flatMap((path) => (isFile(path) ? [[path, null] as const] : [])),
    ...[...launchers].map(([path, launcher]) => [join(folder, path), launcher] as const),
    [realpathSync(projectFile), { content: text }],
  ]);
}

/**
 * The changes that attach tfmux. They build on `base`, which may have changed Pulumi.yaml already for another package.
 */
export function attachChanges(
  base: ChangeSet,
  project: string,
  manifest: string,
  name: string,
  versions: readonly string[],
): ChangeSet {
  const text = base.get(realpathSync(projectFileIn(project)))?.content.toString();
  return changesOf(attachment(project, manifest, name, versions, text));
}

export const detachChanges = (project: string, name: string): ChangeSet =>
  changesOf(detachment(project, name));
