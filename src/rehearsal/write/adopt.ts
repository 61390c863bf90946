/** Makes an edited manifest the project's: the manifest, the lock, the history, and the SDK or the builds. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import semver from "semver";
import writeFileAtomic from "write-file-atomic";
import { TfmuxError } from "../../base/index.js";
import { loadHcl } from "../../hcl/index.js";
import {
  filesystemMirrors,
  type LockPlace,
  lockOf,
  type Pin,
  readLock,
  writeLock,
} from "../../install/index.js";
import type { Current } from "../../inventory/manifest.js";
import { addressesIn, openRoot } from "../../inventory/root.js";
import { addPackage, projectFiles, sdkFolder } from "../../inventory/sdk.js";
import { projectOf, type Site } from "../../inventory/states.js";
import { allOrNothing } from "../../inventory/static/all-or-nothing.js";
import { editManifest, manifestData } from "../../manifest/index.js";
import { buildOpenTofu, buildPulumi, type OpenTofuBuild, type PulumiBuild } from "../../packaging/index.js";
import { HISTORY_FILE, publishDefinition } from "../../pulumi/package/index.js";
import type { Candidate } from "../pins/move.js";
import { liftedIn, modulesOf, overridesFor, writeOverrides } from "../remedies/overrides.js";

export interface AdoptOptions {
  /** The stand-alone plugin's folder, or the mirror's. */
  readonly out?: string | undefined;
  readonly signal: AbortSignal;
  warn(message: string): void;
}

/** What was written. */
export interface Adopted {
  /** Relative to the working folder. */
  readonly files: readonly string[];
  readonly plugin?: PulumiBuild | undefined;
  /** The static package and release that the program's SDK has to be moved to. */
  readonly sdk?: string | undefined;
  /** `isFound`: the engine looks in that mirror already. `isRelaxed`: a download of modules would undo overrides. */
  readonly builds: readonly (OpenTofuBuild & { readonly isFound: boolean; readonly isRelaxed: boolean })[];
}

/** A change to a project. */
export interface Change extends Candidate {
  readonly current: Current;
  /** Of the provider that it concerns, and the release that a build's version should name. */
  readonly address: string;
  readonly release: string;
  /** A further step, before the SDK is made. */
  before?(): Promise<void>;
}

/** A root's lock pins a version's bytes, so each build needs its own. */
function nextVersion(version: string, release: string): string {
  const [, base, count] = /^(.+)-tfmux\.(\d+)$/.exec(version) ?? [];
  if (!base) return semver.inc(version, "minor") ?? version;
  const upstream = semver.valid(release) && !semver.prerelease(release) ? release : base;
  return `${upstream}-tfmux.${upstream === base ? Number(count) + 1 : 1}`;
}

/** Each root's builds go where its last ones are, or else into the folder in which engines look by themselves. */
function buildsFor({ current, address }: Change, sites: readonly Site[], out: string | undefined) {
  const mirrors = filesystemMirrors(process.env);
  const builds = sites
    .filter(({ kind }) => kind === "root")
    .map(({ name }) => openRoot(name))
    .flatMap((root) =>
      addressesIn(root, current.manifest.name, address).map((served) => {
        const implied = join(root.dir, "terraform.d", "plugins");
        const listed = mirrors?.map((mirror) => resolve(root.dir, mirror)) ?? [implied];
        const isBuild = root.providers.some((pin) => pin.address === served && pin.build);
        const mirror = out
          ? resolve(out)
          : (listed.find((dir) => isBuild && existsSync(join(dir, served))) ?? implied);
        const engine = root.command === "tofu" ? "opentofu" : "terraform";
        return { engine, address: served, out: mirror, isFound: listed.includes(mirror) } as const;
      }),
    );
  return [...new Map(builds.map((build) => [join(build.out, build.address), build])).values()];
}

/** All of it happens, or none. */
export async function adopt(change: Change, sites: readonly Site[], options: AdoptOptions): Promise<Adopted> {
  await loadHcl();
  const { current, loaded } = change;
  const { file, manifest } = current;
  const { signal, warn, out } = options;
  const builds = buildsFor(change, sites, out);
  const project = sites.some(({ kind }) => kind !== "root") ? projectOf(file) : undefined;
  const hasSdk = project !== undefined && existsSync(sdkFolder(project, manifest.name));
  const pluginOut = builds.length === 0 ? out : undefined;
  if (project && !hasSdk && !pluginOut && sites.some(({ kind }) => kind === "stack")) {
    throw new TfmuxError(
      "usage",
      `There is no SDK in ${sdkFolder(project, manifest.name)}. Run \`pulumi install\` first or, for a stand-alone plugin, give its folder with --out. Nothing was changed.`,
    );
  }
  const isBuilt = builds.length > 0 || pluginOut !== undefined;
  const version = isBuilt ? nextVersion(manifest.version, change.release) : manifest.version;
  const text = isBuilt
    ? editManifest(change.text, file, { ...manifestData(change.text, file), version })
    : change.text;

  const history = join(dirname(file), HISTORY_FILE);
  const own = [file, lockOf(file).lockFile, history];
  const contents = (): (string | false)[] =>
    own.map((path) => existsSync(path) && readFileSync(path, "utf8"));
  const before = contents();
  const modules = sites
    .filter(({ kind }) => kind === "root")
    .flatMap(({ name }) => modulesOf(openRoot(name)));
  const served = builds.map(({ address }) => address);
  const overrides = overridesFor(modules, [...liftedIn(modules), ...served]);
  const made = [
    ...(hasSdk ? projectFiles(project, manifest.name) : []),
    ...(pluginOut ? [resolve(pluginOut)] : []),
    ...builds.map((build) => join(build.out, build.address, version)),
  ];
  return allOrNothing([...own, ...made, ...overrides.map((one) => one.file)], signal, async () => {
    await writeFileAtomic(file, text);
    await updateLock(lockOf(file), change);
    await change.before?.();
    if (hasSdk) await addPackage(project, file, signal);
    else if (existsSync(history)) await (await publishDefinition(loaded, { warn })).muxer.close();
    const plugin = pluginOut ? await buildPulumi({ manifest: file, out: pluginOut, warn }) : undefined;
    await writeOverrides(overrides);
    const isRelaxed = liftedIn(modules).length > 0;
    const built = [];
    for (const { isFound, ...build } of builds)
      built.push({ ...(await buildOpenTofu({ ...build, manifest: file, warn })), isFound, isRelaxed });
    const changed = own.filter((_, index) => contents()[index] !== before[index]);
    const files = [...changed, ...(hasSdk ? made.slice(0, 1) : []), ...overrides.map((one) => one.file)].map(
      (path) => relative(".", path),
    );
    return { files, plugin, builds: built };
  });
}

/** The lock gets exactly the releases that were rehearsed. */
async function updateLock(place: LockPlace, { current, loaded }: Change): Promise<void> {
  const before = readLock(place);
  const lock = new Map([...before].filter(([key]) => !current.providers.has(key)));
  for (const { key, pin } of loaded.definition.providers) {
    if (pin.kind !== "source" || pin.hashes.length === 0) continue;
    const same = [...before.values()].find(
      ({ address, version }) => address === pin.address && version === pin.version,
    );
    const { address, version, hashes }: Pin = same ?? pin;
    lock.set(key, { address, version, hashes });
  }
  if (lock.size > 0 || before.size > 0) await writeLock(place, lock);
}
