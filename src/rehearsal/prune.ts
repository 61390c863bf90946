/** `tfmux history prune`: drops the pins and retired routes that none of the given stacks and roots uses. */
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import semver from "semver";
import { TfmuxError } from "../base/index.js";
import { loadHcl } from "../hcl/index.js";
import { lockOf, lockText, readLock } from "../install/index.js";
import { addPackage, projectFiles, sdkFolder } from "../inventory/sdk.js";
import { projectOf, type StateSourceOptions } from "../inventory/state-sources.js";
import { readStatus, type Status } from "../inventory/status.js";
import { editManifest, manifestData } from "../manifest/index.js";
import { buildPulumi, isPinVersion, type PulumiBuild } from "../packaging/index.js";
import { forgetRetired, HISTORY_FILE, publishDefinition, retiredRoutes } from "../pulumi/package/index.js";
import { type ChangeSet, merged, type NewFile, withoutUnchanged } from "./changeset/change-set.js";
import { writeChanges } from "./changeset/write.js";
import { openRoot } from "./pinned-root/open.js";
import { withoutPins } from "./remedies/manifest-pins/lift.js";
import { withGitExceptions } from "./remedies/root-pins/gitignore.js";
import { packagesOf, shareZips } from "./remedies/root-pins/packages.js";
import { repackage } from "./remedies/root-pins/repackage.js";
import { displayPath } from "./units/find.js";
import { repositoryOf } from "./units/git.js";

export interface PruneOptions extends StateSourceOptions {
  readonly dryRun?: boolean | undefined;
  /** The stand-alone plugin's folder. */
  readonly out?: string | undefined;
  readonly signal: AbortSignal;
  warn(message: string): void;
}

export interface Pruned {
  readonly unused: NonNullable<Status["unused"]>;
  /** Absent if nothing was written. `next` is the user's next step, as a sentence. */
  readonly written?: {
    readonly files: readonly string[];
    readonly plugin: PulumiBuild | undefined;
    readonly next: string;
  };
}

/** The changes that write this manifest text, and remove from the lock the releases that the manifest no longer has. */
function manifestChanges(file: string, text: string): ChangeSet {
  const [place, { providers }] = [lockOf(file), manifestData(text, file)];
  const lock = lockText(
    place,
    new Map([...readLock(place)].filter(([key]) => Object.hasOwn(providers, key))),
  );
  return new Map<string, NewFile | null>([
    [file, { content: text }],
    [place.lockFile, lock ? { content: lock } : null],
  ]);
}

export async function prune(options: PruneOptions): Promise<Pruned> {
  const { status, current, sources } = await readStatus(options);
  if (!status.unused) {
    const errors = status.sites.flatMap(({ name, error }) => (error ? `${name}: ${error}\n` : []));
    throw new TfmuxError("state", `${errors.join("")}Nothing was pruned, since that may still use anything.`);
  }
  const { unused } = status;
  if (options.dryRun || unused.pins.length + unused.retired.length === 0) return { unused };

  await loadHcl();
  const { signal, warn } = options;
  const { manifest } = current;
  const file = realpathSync(current.file);
  const dir = dirname(file);
  const candidate = withoutPins(current, new Set(unused.pins));
  const hasRoots = sources.some(({ kind }) => kind === "root");
  const isPinned = [...packagesOf(dir).values()].some(isPinVersion);
  const out = hasRoots ? undefined : options.out && resolve(options.out);
  const project = sources.some(({ kind }) => kind !== "root") ? projectOf(file) : undefined;
  const sdk = project && existsSync(sdkFolder(project, manifest.name)) ? project : undefined;
  if (project && !sdk && !out && sources.some(({ kind }) => kind === "stack"))
    throw new TfmuxError(
      "usage",
      `There is no SDK in ${sdkFolder(project, manifest.name)}. Run \`pulumi install\` first or, for a stand-alone plugin, give its folder with --out. Nothing was changed.`,
    );

  // An engine caches a build by its version, so every new build needs a new version.
  const isBuilt = out !== undefined || (hasRoots && !isPinned);
  const version = semver.inc(manifest.version, semver.prerelease(manifest.version) ? "prerelease" : "minor");
  const data = { ...manifestData(candidate.text, file), ...(isBuilt && { version }) };
  let changes = manifestChanges(file, editManifest(candidate.text, file, data));
  if (isPinned) {
    const root = await openRoot(dir, false, signal);
    const pins = new Map(candidate.loaded.definition.providers.map(({ key, pin }) => [key, pin]));
    const repackaged = await repackage(root, { read: undefined, data, pins });
    await shareZips(repackaged.packages);
    changes = await withGitExceptions(merged(changes, repackaged.changes), root.isDownloaded, signal);
  }
  changes = withoutUnchanged(changes);

  const served = new Set(status.sites.flatMap(({ types }) => types.map(({ type }) => type)));
  const history = join(dir, HISTORY_FILE);
  let plugin: PulumiBuild | undefined;
  async function finish(): Promise<void> {
    const inUse = [...(await retiredRoutes(file, manifest.name)).keys()].filter(
      (name) => !unused.retired.includes(name),
    );
    // When a release leaves the manifest with its last pin, the types that only it offered become retired routes.
    const write = sources.some(({ kind }) => kind !== "root");
    await (await publishDefinition(candidate.loaded, { write })).muxer.close();
    await forgetRetired(file, manifest.name, (name) => !inUse.includes(name) && !served.has(name));
    if (sdk) await addPackage(sdk, file, signal);
    if (out) plugin = await buildPulumi({ manifest: file, out, warn });
  }
  const made = [...(sdk ? projectFiles(sdk, manifest.name) : []), ...(out ? [out] : [])];
  const postWriteSteps = isPinned && !project ? [] : [{ paths: [history, ...made], run: finish }];
  await writeChanges(repositoryOf(dir) ?? dir, changes, signal, postWriteSteps);

  const files = [
    ...changes.keys(),
    ...(existsSync(history) ? [history] : []),
    ...made.slice(0, sdk ? 1 : 0),
  ].map(displayPath);
  const forRoots = isPinned
    ? "Commit that, and run `init`."
    : `Run \`tfmux build\` again, and require version ${version}.`;
  return {
    unused,
    written: { files, plugin, next: hasRoots ? forRoots : "Commit that, and run `pulumi up`." },
  };
}
