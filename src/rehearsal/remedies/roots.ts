/**
 * Proposes the files of an upgrade for all roots together, since they may share modules. Every pin of a root is made
 * here.
 */
import { TfmuxError } from "../../base/index.js";
import { installPinRuntime, type PinPackage, pinPackage } from "../../packaging/index.js";
import { type ChangeSet, merged, withoutUnchanged } from "../changeset/change-set.js";
import type { Diagnostic } from "../plans/plan.js";
import { displayPath } from "../units/find.js";
import { isPinPackage, lockFileOf } from "../units/root/lock.js";
import { type Module, reread } from "../units/root/modules.js";
import { constraintOn, shortAddress } from "../units/root/requirements.js";
import type { Root } from "../units/root/root.js";
import type { ScannedRoot } from "../units/scanned-roots.js";
import type { Context } from "../units/unit.js";
import {
  type BlockingConstraint,
  blockingIn,
  describeBlocking,
  lockWith,
  raiseConstraints,
} from "./raise.js";
import type { Decision, Proposal } from "./remedy.js";
import {
  chooseVersion,
  overrideNeeds,
  rulesOut,
  updateOverrides,
} from "./root-pins/configuration/module-constraints.js";
import { requireVersions } from "./root-pins/configuration/required-providers.js";
import { copyRaisedConstraints, editRightsOf } from "./root-pins/configuration/shared-constraints.js";
import { draftRoot, type RootDraft } from "./root-pins/draft.js";
import { withGitExceptions } from "./root-pins/gitignore.js";
import { manifestFiles, recordFor, versionsIn } from "./root-pins/manifest/root-manifest.js";
import {
  mirrorAdvice,
  mirrorIn,
  missingZips,
  packagesOf,
  shareZips,
  staleFiles,
} from "./root-pins/packages.js";
import { callOf } from "./root-pins/what-stays.js";

type Staying = () => readonly ScannedRoot[];

/**
 * The constraints that have to be raised for a root. For a pinned provider, the root module's own constraint is left
 * out, since the pin's version replaces it. So is the constraint of a module call that stays on the earlier release.
 */
function blockingOf(root: Root, { pinned, calls }: RootDraft, base: ChangeSet): BlockingConstraint[] {
  const isUpstream = (provider: string): boolean =>
    root.steps.some(({ target }) => shortAddress(target.address) === provider);
  return blockingIn(root, base).filter(({ module, constraint: { provider }, version }) => {
    const address = pinned.find((one) => shortAddress(one) === provider);
    return (
      !address ||
      (module.address !== "" &&
        isUpstream(provider) &&
        !isPinPackage(version) &&
        !calls.get(address)?.includes(callOf(module)))
    );
  });
}

/** Builds the launcher package of each of a root's pins, by provider address. */
async function packagesFor(root: Root, { manifest, pinned }: RootDraft, base: ChangeSet, others: Staying) {
  const packages = new Map<string, PinPackage>();
  const modules = root.modules.map((module) => reread(module, base));
  if (!manifest) return packages;
  for (const address of pinned) {
    const record = recordFor(manifest, address, pinned);
    const present = packagesOf(root.dir).get(address);
    const version = chooseVersion(
      { ...root, modules, others },
      record,
      versionsIn(manifest, address),
      present,
    );
    packages.set(address, await pinPackage(record, version));
  }
  return packages;
}

/** Fails if a root that is not upgraded has the same lock file, since it would get the new release unproven. */
function refuseSharedLock({ lockFile }: Root, staying: Staying): void {
  const others = staying().filter(({ dir }) => lockFileOf(dir) === lockFile);
  if (others.length > 0)
    throw new TfmuxError(
      "usage",
      `${displayPath(lockFile)} is also the lock of ${others.map(({ dir }) => displayPath(dir)).join(", ")}, which this run does not upgrade. Upgrade them together, or replace each link to the lock with a copy.`,
    );
}

/**
 * `staying` gives the repository's roots that are left as they are or not rehearsed. The result includes the changes in
 * `base`.
 */
export async function proposeRoots(
  decisions: ReadonlyMap<Root, Decision>,
  staying: Staying,
  base: ChangeSet,
  context: Context,
): Promise<Omit<Proposal, "unrehearsedUsers">> {
  const moving = [...decisions.keys()];
  const obstacles = new Map<Root, Diagnostic[]>();
  const changes = new Map(base);
  const add = (...sets: readonly ChangeSet[]): void => {
    for (const [path, file] of merged(...sets)) changes.set(path, file);
  };
  /**
   * Runs one stage for each root that has no obstacle yet. An error becomes that root's obstacle, and the other roots
   * go on.
   */
  async function each(stage: (root: Root) => Promise<void>): Promise<void> {
    for (const root of moving.filter((one) => !obstacles.has(one)))
      await stage(root).catch((error: unknown) => {
        if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
        obstacles.set(root, [{ message: error.message, refersTo: [] }]);
      });
  }
  const requiringOf = (root: Root) => ({
    ...editRightsOf(root, moving, staying),
    dir: root.dir,
    module: root.modules[0] as Module,
  });

  const drafts = new Map<Root, RootDraft>();
  const blocking: BlockingConstraint[] = [];
  await each(async (root) => {
    const drafted = await draftRoot(
      context,
      root,
      decisions.get(root) as Decision,
      changes,
      editRightsOf(root, moving, staying),
    );
    drafts.set(root, drafted);
    add(drafted.changes);
    if (drafted.lifted.size > 0) add(requireVersions(changes, requiringOf(root), new Map(), drafted.lifted));
  });
  await each(async (root) => {
    const own = blockingOf(root, drafts.get(root) as RootDraft, changes);
    const fixed = own.filter(({ constraint }) => constraint.file.origin !== "local");
    if (fixed.length > 0) obstacles.set(root, fixed.map(describeBlocking));
    else blocking.push(...own);
  });
  add(raiseConstraints(blocking, staying, changes));
  const carried = copyRaisedConstraints(blocking, moving, staying, changes);
  add(carried.changes);

  const packaged = new Map<Root, ReadonlyMap<string, PinPackage>>();
  await each(async (root) => {
    const drafted = drafts.get(root) as RootDraft;
    const packages = await packagesFor(root, drafted, changes, staying);
    const versions = new Map([...packages].map(([address, { version }]) => [shortAddress(address), version]));
    if (drafted.manifest) add(manifestFiles(root.dir, drafted.manifest));
    if (packages.size > 0) add(requireVersions(changes, requiringOf(root), versions, new Map()));
    for (const address of new Set([...packages.keys(), ...root.steps.map(({ provider }) => provider)]))
      if (drafted.manifest) {
        const build = root.steps.find(({ provider, pinned }) => pinned && provider === address)?.deployed
          ?.version;
        add(staleFiles(root.dir, address, packages.get(address)?.version, build));
      }
    for (const mirror of [mirrorIn(root.dir), ...(context.out ? [context.out] : [])])
      add(...[...packages.values()].map((one) => missingZips(mirror, one)));

    const admitted = (address: string, version: string): string[] =>
      root.modules
        .slice(1)
        .map((module) => reread(module, changes))
        .flatMap((module) => (rulesOut(module, address, version) ? [] : constraintOn([module], address)));
    const plain = root.steps
      .filter(({ provider }) => !packages.has(provider))
      .map(({ provider, target }) => ({ ...target, address: provider }));
    const pins = [...packages].map(([address, { version, hashes }]) => ({
      address,
      version,
      hashes,
      constraints: [version, ...admitted(address, version)].join(", "),
    }));
    const lock = lockWith(root, [...plain, ...pins], changes);
    if (withoutUnchanged(lock).size > 0) refuseSharedLock(root, staying);
    add(lock);
    packaged.set(root, packages);
  });

  const needs = [...packaged].map(([{ modules, steps }, packages]) =>
    overrideNeeds(modules, [
      ...steps.map(({ provider, to }) => [provider, to] as const),
      ...[...packages].map(([address, { version }]) => [address, version] as const),
    ]),
  );
  add(updateOverrides(changes, needs, staying));

  const gated = [...packaged].filter(([, packages]) => packages.size > 0);
  const packages = gated.flatMap(([, own]) => [...own.values()]);
  if (gated.length > 0) await installPinRuntime();
  const downloads = new Set(
    moving.flatMap(({ modules }) => modules.flatMap((one) => (one.isDownloaded ? one.dir : []))),
  );
  const isPackaged = [...changes].some(([path, file]) => file && path.endsWith(".zip"));
  const advice = gated.flatMap(([root]) => mirrorAdvice(root.dir, context.out) ?? []);
  return {
    changes: await withGitExceptions(changes, (dir) => downloads.has(dir), context.scratch.signal),
    obstacles,
    postWriteSteps: gated.length > 0 ? [{ paths: [], run: () => shareZips(packages) }] : [],
    gated: new Set(gated.map(([root]) => root)),
    pinned: new Map(
      gated.flatMap(([root]) => {
        const notes = drafts.get(root)?.notes;
        return notes ? [[root, notes] as const] : [];
      }),
    ),
    todo: [
      ...carried.notes,
      ...[...packaged.keys()].flatMap((root) => drafts.get(root)?.todo ?? []),
      ...(isPackaged
        ? [
            "Commit the pins, with terraform.d/plugins. In a fresh clone and in CI, run `tfmux install` before `init`.",
          ]
        : []),
      ...new Set(advice),
    ],
  };
}
