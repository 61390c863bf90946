/** Decides, for one root, which of its providers are pinned after an upgrade, and what its manifest then says. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import { platformName } from "../../../install/index.js";
import { type ChangeSet, merged, NO_CHANGES } from "../../changeset/change-set.js";
import { displayPath } from "../../units/find.js";
import { isPinPackage } from "../../units/root/lock.js";
import { reread, type SourceFile } from "../../units/root/modules.js";
import { type Constraint, constraintOn, shortAddress } from "../../units/root/requirements.js";
import type { Root } from "../../units/root/root.js";
import type { Context } from "../../units/unit.js";
import type { Decision } from "../remedy.js";
import { newManifest, type RootManifest, readRootManifest } from "./manifest/root-manifest.js";
import { moveProvider, type ProviderMove, stayInputsOf, withDeployedProvider } from "./move-provider.js";
import { mirrorIn, packagesOf } from "./packages.js";
import { callOf, whatStays } from "./what-stays.js";

export interface RootDraft {
  /** The manifest after the upgrade. Undefined if the root had no pin and gets none. */
  readonly manifest: RootManifest | undefined;
  /** The addresses of the providers that tfmux serves after the upgrade. */
  readonly pinned: readonly string[];
  /**
   * The providers whose last pin is lifted, by `NAMESPACE/TYPE`, each with the constraint that the root gets
   * back.
   */
  readonly lifted: ReadonlyMap<string, string | undefined>;
  /** The names of the module calls that stay on an earlier release, by provider address. */
  readonly calls: ReadonlyMap<string, readonly string[]>;
  /** The edits to provider blocks and `providers` arguments that keep those calls on their release. */
  readonly changes: ChangeSet;
  /**
   * What the report should say about the pins of the upgraded providers. Undefined if none of them is pinned.
   */
  readonly notes: readonly string[] | undefined;
  readonly todo: readonly string[];
}

interface EditRights {
  isOwn(file: SourceFile): boolean;
  canRaise(constraint: Constraint, version: string): boolean;
}

/**
 * Whether any type or module call has to stay on the deployed release. This reads no provider schema, so that
 * an upgrade that needs no pin does not pay for one.
 */
function needsPin(moving: ProviderMove): boolean {
  const { root, step, base, context } = moving;
  if (!step.deployed) return false;
  const { calls, types } = whatStays({
    ...stayInputsOf(moving, [step.deployed.version]),
    modules: root.modules.map((module) => reread(module, base)),
    aliased: new Map(),
    releaseOf: () => step.deployed?.version,
    canAlias: () => false,
  });
  if (calls.length > 0 && !context.mayPin)
    throw new TfmuxError(
      "config",
      `${describeStaying(moving, calls).join("\n")}\nKeeping a module on an earlier release takes a pin, but --no-pin was given. Run this again without it, or change the module so that it can move.`,
    );
  return calls.length + types.length > 0;
}

function describeStaying({ root, step }: ProviderMove, calls: readonly string[]): string[] {
  return calls.map((call) => {
    const asked = constraintOn(
      root.modules.filter((module) => callOf(module) === call),
      step.provider,
    );
    return `module.${call} stays on the earlier release of ${step.name}${asked && `; it asks for ${asked}`}.`;
  });
}

/**
 * The steps that are left to the user when a root's pins replace a build: one that tfmux 0.2.0 wrote as a
 * pin, or a self-contained one.
 */
function describeBuilds(root: Root, manifest: RootManifest, packages: ReadonlyMap<string, string>): string[] {
  const file = manifest.read?.file ?? "";
  const isCarried = ([address, version]: [string, string]): boolean =>
    [mirrorIn(root.dir), join(root.dir, ".terraform", "providers")].some((mirror) =>
      existsSync(join(mirror, address, version, platformName(), "runtime", "node")),
    );
  return [
    ...(dirname(file) === root.dir
      ? []
      : [`${root.name} no longer reads ${displayPath(file)}. Delete that file once no other root reads it.`]),
    ...([...packages].some(isCarried)
      ? [
          `${root.name} had a self-contained build. If a hosted runner plans it and a pin is left, run \`tfmux build --self-contained\` again.`,
        ]
      : []),
  ];
}

/**
 * Moves each upgraded provider of a root in its manifest, and creates the manifest if a first pin is needed.
 */
export async function draftRoot(
  context: Context,
  root: Root,
  decision: Decision,
  base: ChangeSet,
  { isOwn, canRaise }: EditRights,
): Promise<RootDraft> {
  const builds = root.steps.flatMap(({ provider, deployed, pinned }) =>
    pinned && deployed ? [[provider, deployed.version] as const] : [],
  );
  const packages = new Map([...builds, ...packagesOf(root.dir)]);
  const pinned = new Set(packages.keys());
  let manifest = pinned.size > 0 ? await readRootManifest(root.dir, context.manifest) : undefined;
  let changes = NO_CHANGES;
  let notes: string[] | undefined;
  const [lifted, calls] = [new Map<string, string | undefined>(), new Map<string, readonly string[]>()];
  const todo = manifest ? describeBuilds(root, manifest, packages) : [];

  // With `--since`, the version to move to may be the package of a pin that someone has already written.
  for (const step of root.steps.filter(({ to }) => !isPinPackage(to))) {
    const { provider: address, deployed } = step;
    const moving: ProviderMove = {
      context,
      root,
      step,
      decision,
      base: merged(base, changes),
      isOwn,
      canRaise: (constraint) => canRaise(constraint, step.to),
    };
    if (!manifest || !pinned.has(address)) {
      if (!deployed || isPinPackage(deployed.version) || !needsPin(moving)) continue;
      manifest = withDeployedProvider(manifest ?? newManifest(address), root.modules, deployed);
      pinned.add(address);
    }
    const moved = await moveProvider(moving, manifest, [...pinned]);
    [manifest, changes] = [moved.manifest, merged(changes, moved.changes)];
    calls.set(address, moved.staying.calls);
    if (moved.isPinned) {
      notes = [...(notes ?? []), ...describeStaying(moving, moved.staying.calls), ...moved.notes];
      continue;
    }
    pinned.delete(address);
    if (packages.has(address)) lifted.set(shortAddress(address), moved.constraint);
  }
  return { manifest, pinned: [...pinned], lifted, calls, changes, notes, todo };
}
