/** The files of an upgrade for a package that tfmux makes: its manifest, its lock, its history, and its SDK or plugin. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import semver from "semver";
import { TfmuxError } from "../../../base/index.js";
import { lockOf, lockText } from "../../../install/index.js";
import {
  addPackage,
  type ProviderRelease,
  projectFiles,
  sdkFolder,
  sdkParameter,
} from "../../../inventory/index.js";
import { editManifest, type ManifestData, manifestData } from "../../../manifest/index.js";
import { RULE_KINDS } from "../../../muxer/index.js";
import { buildPulumi } from "../../../packaging/index.js";
import { HISTORY_FILE, type Package } from "../../../pulumi/package/index.js";
import { type NewFile, withoutUnchanged } from "../../changeset/change-set.js";
import type { PostWriteStep } from "../../changeset/write.js";
import { displayPath } from "../../units/find.js";
import type { PulumiProject } from "../../units/pulumi/project.js";
import type { TfmuxPackageMove } from "../../units/pulumi/tfmux-package.js";
import { withAccepted } from "../accept.js";
import type { ProgramEdit } from "../edits/chosen.js";
import { draftManifest } from "../manifest-pins/draft.js";
import type { Decision, PackageProposal } from "../remedy.js";

/**
 * The step that has Pulumi generate the SDK in the program's language. It fails unless the SDK holds exactly the
 * package that was proven.
 */
function sdkOf({ dir, context }: PulumiProject, file: string, { name, parameter }: Package): PostWriteStep {
  return {
    paths: projectFiles(dir, name),
    async run() {
      await addPackage(dir, file, context.scratch.signal);
      const written = sdkParameter(sdkFolder(dir, name));
      if (written && Buffer.compare(written, parameter) !== 0)
        throw new TfmuxError(
          "check",
          "The SDK that Pulumi wrote is not of the package that was proven. Run `tfmux plugin install`, and then this again.",
        );
    },
  };
}

/** The patterns of the manifest's rules that keep types on one of these releases. */
const pinnedIn = (data: ManifestData, earlier: ReadonlySet<string>): string[] =>
  RULE_KINDS.flatMap((kind) => Object.entries(data[kind] ?? {})).flatMap(([pattern, rule]) =>
    earlier.has(String(rule.provider)) ? pattern : [],
  );

export async function proposeTfmuxPackage(
  project: PulumiProject,
  own: TfmuxPackageMove,
  { held, accepted }: Decision,
  renames: readonly ProgramEdit[],
): Promise<PackageProposal> {
  const { current, steps, name } = own;
  const { file, text, manifest } = current;
  const { out, install } = project.context;
  let [data, providers] = [manifestData(text, file), current.providers];
  const lifted: string[] = [];
  for (const { name: key, provider, target: to, earlier } of steps) {
    const staying = held.filter((type) => type.provider === provider);
    const pins = await Promise.all(
      staying.map(async (type) => ({ ...type, release: await own.releaseOf(type) })),
    );
    const before = pinnedIn(data, earlier);
    ({ data, providers } = draftManifest({ data, providers, key, to, earlier, mayLift: () => true }, pins));
    const after = [...pinnedIn(data, earlier), ...staying.map(({ type }) => type)];
    lifted.push(...before.filter((pattern) => !after.includes(pattern)));
  }
  const isOwn = (type: { provider: string }): boolean =>
    steps.some(({ provider }) => provider === type.provider);
  for (const { type, renamed } of renames.filter((one) => isOwn(one.type))) {
    const rule = data.resources?.[type.type];
    const all = { ...Object.fromEntries(renamed ? [renamed] : []), ...(rule?.renamed as object | undefined) };
    data = { ...data, resources: { ...data.resources, [type.type]: { ...rule, renamed: all } } };
  }
  data = withAccepted(
    data,
    accepted === "all" ? accepted : accepted.filter(isOwn),
    (type) => steps.find(({ provider }) => provider === type.provider)?.to,
  );

  const locked = [...providers].flatMap(([key, { pin }]: [string, ProviderRelease]) =>
    pin.kind === "source" && pin.hashes.length > 0
      ? [[key, { address: pin.address, version: pin.version, hashes: pin.hashes }] as const]
      : [],
  );
  const changes = new Map<string, NewFile>([[file, { content: editManifest(text, file, data) }]]);
  const lock = lockText(lockOf(file), new Map(locked));
  if (lock) changes.set(lockOf(file).lockFile, { content: lock });
  const isBuilt = out !== undefined && own.isStandalone;
  // Pulumi caches a plugin by its version, so every new build needs a new version.
  if (isBuilt && withoutUnchanged(changes).size > 0)
    changes.set(file, {
      content: editManifest(text, file, { ...data, version: semver.inc(manifest.version, "minor") }),
    });
  const { pkg, history } = await own.published(changes);
  changes.set(join(dirname(file), HISTORY_FILE), { content: history });

  const sdk = sdkFolder(project.dir, name);
  const embedded = existsSync(sdk) ? sdkParameter(sdk) : undefined;
  if (withoutUnchanged(changes).size === 0 && (!embedded || Buffer.compare(embedded, pkg.parameter) === 0))
    return { changes, postWriteSteps: [], todo: [], isGated: true };
  const notes = lifted.length > 0 ? [`No longer pinned: ${[...new Set(lifted)].join(", ")}.`] : [];
  if (isBuilt) {
    const run = async (): Promise<void> =>
      void (await buildPulumi({ manifest: file, out, warn: install.warn ?? (() => {}) }));
    const todo = [
      ...notes,
      `Install the plugin with \`pulumi plugin install resource ${name} ${pkg.version} --file ${displayPath(out)}\`.`,
    ];
    return { changes, postWriteSteps: [{ paths: [out], run }], todo, isGated: true };
  }
  const remake = own.isStandalone
    ? "Build the plugin again with `tfmux build --for pulumi`, under a new version."
    : "Make the SDK again with `pulumi install`.";
  return existsSync(sdk) && !own.isStandalone
    ? { changes, postWriteSteps: [sdkOf(project, file, pkg)], todo: notes, isGated: true }
    : { changes, postWriteSteps: [], todo: [...notes, remake], isGated: true };
}
