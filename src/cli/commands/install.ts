import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { PIN_MANIFEST } from "../../assembly/index.js";
import {
  allowsVersion,
  LOCK_FILE,
  type LockEntry,
  lockOf,
  mergeLock,
  type Requirement,
  readLock,
  resolveReleases,
} from "../../install/index.js";
import { readManifest } from "../../manifest/index.js";
import { HISTORY_FILE, mergeHistoryFile } from "../../pulumi/package/history-file.js";
import { mayHavePins } from "../../rehearsal/units/folders.js";
import { print, printJson, printTable, warn } from "../output.js";
import { interruptibly } from "./interruptibly.js";
import { openStatic } from "./open.js";

interface InstallFlags {
  readonly manifest: string;
  readonly json?: boolean;
  readonly upgrade?: true | string[];
  readonly frozen?: boolean;
  readonly offline?: boolean;
  readonly platform?: string[];
}

/** A release that a manifest is locked to. */
type Locked = LockEntry & { readonly name: string; readonly previousVersion: string | null };

/** The code for pinned roots takes longer to load than the rest of the command takes to run. */
const rehearsal = (): Promise<typeof import("../../rehearsal/index.js")> =>
  import("../../rehearsal/index.js");

/** `tfmux install`: brings the lock and the cache in line with the manifest. */
export async function runInstall(flags: InstallFlags): Promise<void> {
  // Pulumi fetches a static package's releases, and there is nothing to lock.
  const opened = existsSync(flags.manifest) ? await openStatic(flags) : undefined;
  if (opened && !flags.json)
    return print(
      `Installed ${opened.pkg.name} ${opened.routes.members.map(({ release }) => release.version).join(", ")}.`,
    );

  const top = dirname(flags.manifest);
  const dirs = mayHavePins(top) ? await (await rehearsal()).pinnedRootsUnder(top) : [];
  const own = dirs.map((dir) => relative(".", join(dir, PIN_MANIFEST))).filter((file) => existsSync(file));
  const given = existsSync(flags.manifest) || own.length === 0 ? [relative(".", flags.manifest)] : [];
  const providers: Locked[] = [];
  for (const manifest of new Set([...given, ...own]))
    providers.push(...(await installManifest({ ...flags, manifest })));
  const roots = await interruptibly(async (signal) => {
    const done = [];
    for (const dir of dirs) done.push(await (await rehearsal()).installRoot(dir, { ...flags, signal }));
    return done;
  });

  if (flags.json) return printJson({ providers, ...(roots.length > 0 && { roots }) });
  const isMoved = ({ version, previousVersion }: Locked): boolean => (previousVersion ?? version) !== version;
  const rows = providers.map((row) => [
    row.name,
    row.address,
    isMoved(row) ? `${row.version} (was ${row.previousVersion})` : row.version,
  ]);
  if (rows.length === 0) print("No provider has a source, so there is nothing to fetch.");
  else
    printTable(
      ["PROVIDER", "SOURCE", "VERSION"],
      [...new Map(rows.map((row) => [row.join(), row])).values()],
    );
  if (roots.length === 0 && providers.some(isMoved))
    print("\nAdd or build the package again. `tfmux upgrade` does all this, and rehearses it first.");
  for (const { root, engine, changed } of roots) {
    print(`\n${root === "." ? "This root" : root} is ready for \`${engine} init\`.`);
    if (changed.length > 0)
      print(`Its pins were brought up to date, with no rehearsal. Commit ${changed.join(", ")}.`);
  }
  for (const advice of new Set(roots.flatMap((root) => root.advice ?? []))) print(advice);
}

/** Brings one manifest's lock and the cache in line with it. */
async function installManifest(flags: InstallFlags): Promise<Locked[]> {
  const { manifest } = await readManifest(flags.manifest);
  const requirements = new Map<string, Requirement>();
  for (const { key, origin } of manifest.providers)
    if (origin.kind === "source") requirements.set(key, origin);

  const place = lockOf(flags.manifest);
  if (!flags.frozen) {
    const fits = (name: string, { version }: LockEntry): boolean =>
      allowsVersion(requirements.get(name)?.version, version);
    if (await mergeLock(place, fits)) warn(`Merged both sides of the conflict in ${LOCK_FILE}.`);
    if (await mergeHistoryFile(flags.manifest))
      warn(`Merged both sides of the conflict in ${HISTORY_FILE}. Add or build the package again.`);
  }
  const before = readLock(place);
  const { upgrade, frozen, offline, platform: platforms } = flags;
  const pins = await resolveReleases(requirements, {
    ...place,
    upgrade,
    frozen,
    offline,
    platforms,
    prune: true,
    warn,
  });
  return [...pins].map(([name, pin]) => ({
    name,
    ...pin,
    previousVersion: before.get(name)?.version ?? null,
  }));
}
