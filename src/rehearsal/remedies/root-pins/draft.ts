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
import { newManifest, type RootManifest, readRootManifest } from "./manifest.js";
import { type Moving, moveProvider, question, withPlain } from "./move.js";
import { mirrorIn, packagesOf } from "./packages.js";
import { callOf, whatStays } from "./staying.js";

export interface Drafted {
  /** Nothing, if the root neither had a pin nor gets one. */
  readonly manifest: RootManifest | undefined;
  /** The addresses of the providers that tfmux serves afterwards. */
  readonly pinned: readonly string[];
  /** By `NAMESPACE/TYPE`: the providers that it no longer does, with the root's constraint on each. */
  readonly lifted: ReadonlyMap<string, string | undefined>;
  /** By address: the module calls that stay on an earlier release. */
  readonly calls: ReadonlyMap<string, readonly string[]>;
  /** The provider blocks and `providers` lines for those. */
  readonly changes: ChangeSet;
  /** What a reader has to know of the pins of the upgraded providers. Nothing, if those are all plain. */
  readonly notes: readonly string[] | undefined;
  readonly todo: readonly string[];
}

interface Sharing {
  isOwn(file: SourceFile): boolean;
  canRaise(constraint: Constraint, version: string): boolean;
}

/** Whether anything keeps a root from the plain new release. A clean upgrade opens no schema. */
function needsPin(moving: Moving): boolean {
  const { root, step, base, context } = moving;
  if (!step.deployed) return false;
  const { calls, types } = whatStays({
    ...question(moving, [step.deployed.version]),
    modules: root.modules.map((module) => reread(module, base)),
    aliased: new Map(),
    releaseOf: () => step.deployed?.version,
    canAlias: () => false,
  });
  if (calls.length > 0 && !context.mayPin)
    throw new TfmuxError(
      "config",
      `${describeStaying(moving, calls).join("\n")}\nThat takes a pin, and --no-pin was given.`,
    );
  return calls.length + types.length > 0;
}

function describeStaying({ root, step }: Moving, calls: readonly string[]): string[] {
  return calls.map((call) => {
    const asked = constraintOn(
      root.modules.filter((module) => callOf(module) === call),
      step.provider,
    );
    return `module.${call} stays on the earlier release of ${step.name}${asked && `; it asks for ${asked}`}.`;
  });
}

/** What a root that version 0.2.0 pinned, or that has a build of its own, has to be told. */
function describeBuilds(root: Root, manifest: RootManifest, packages: ReadonlyMap<string, string>): string[] {
  const file = manifest.read?.file ?? "";
  const isCarried = ([address, version]: [string, string]): boolean =>
    [mirrorIn(root.dir), join(root.dir, ".terraform", "providers")].some((mirror) =>
      existsSync(join(mirror, address, version, platformName(), "runtime", "node")),
    );
  return [
    ...(dirname(file) === root.dir
      ? []
      : [`${root.name} no longer reads ${displayPath(file)}. Delete that once nothing else does.`]),
    ...([...packages].some(isCarried)
      ? [
          `${root.name} had a self-contained build. If a hosted runner plans it and a pin is left, run \`tfmux build --self-contained\` again.`,
        ]
      : []),
  ];
}

export async function draftRoot(
  context: Context,
  root: Root,
  decision: Decision,
  base: ChangeSet,
  { isOwn, canRaise }: Sharing,
): Promise<Drafted> {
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

  // With `--since`, the release to move to may be a pin that someone has made already.
  for (const step of root.steps.filter(({ to }) => !isPinPackage(to))) {
    const { provider: address, deployed } = step;
    const moving: Moving = {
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
      manifest = withPlain(manifest ?? newManifest(address), root.modules, deployed);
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
