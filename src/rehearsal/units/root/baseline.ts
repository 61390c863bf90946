/** Plans a root on the releases that it is deployed on. */
import { join } from "node:path";
import { TfmuxError } from "../../../base/index.js";
import type { LockEntry } from "../../../install/index.js";
import { type ChangeSet, merged, NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { isWithin } from "../../changeset/copy.js";
import type { Plan } from "../../plans/plan.js";
import { firstWithoutErrors } from "../unit.js";
import { constraintAllowing, withConstraints } from "./constraints.js";
import { ENGINE_LOCK, isPinPackage, withLocked } from "./lock.js";
import { callsOf, type Module, reread, settingsIn } from "./modules.js";
import type { OpenedRoot } from "./open.js";
import { planRoot } from "./planner.js";
import { constraintsOf, shortAddress } from "./requirements.js";
import type { RootStep, RootUnit } from "./root.js";

/**
 * Whether the source, version or git submodule of a module differs from the revision of `--since`. If so, today's files
 * are not what is deployed.
 */
export function hasRaisedModules({ context, found, modules }: OpenedRoot): boolean {
  const then = context.since?.changes;
  if (!then) return false;
  const isRaised = (module: Module): boolean => {
    if (context.since?.submodules.some((dir) => isWithin(dir, module.dir))) return true;
    const now = callsOf(module);
    return [...callsOf(reread(module, then))].some(
      ([name, call]) => now.has(name) && JSON.stringify(now.get(name)) !== JSON.stringify(call),
    );
  };
  const sourcesIn = (changes: ChangeSet, path: string): string =>
    String(textIn(changes, path)?.match(/^.*(source|version|ref)\w*\s*=.*$/gm));
  const isOwnSetting = (path: string): boolean =>
    path.endsWith(".hcl") &&
    !path.endsWith(ENGINE_LOCK) &&
    (isWithin(join(path, ".."), found.dir) || !path.endsWith("terragrunt.hcl"));
  const settings = found.kind === "terragrunt" ? [...then.keys()].filter(isOwnSetting) : [];
  return (
    modules.some(isRaised) || settings.some((path) => sourcesIn(then, path) !== sourcesIn(NO_CHANGES, path))
  );
}

/** What a root's baseline is made from. */
export interface Deployment {
  readonly steps: readonly RootStep[];
  readonly unlocked: readonly LockEntry[];
  readonly areModulesRaised: boolean;
}

/**
 * Whether the deployed release of every upgraded provider is known. A lock that has the new release already may have been
 * raised by a bot, so it does not say what is deployed, unless `--since` shows that it was the same before.
 */
export function hasBaseline(
  { steps, areModulesRaised }: Omit<Deployment, "unlocked">,
  hasSince: boolean,
): boolean {
  const isEarlier = ({ deployed, pinned, to }: RootStep): boolean =>
    pinned !== undefined || deployed?.version !== to;
  if (steps.some(({ from }) => from === undefined)) return false;
  return hasSince ? areModulesRaised || steps.some(isEarlier) : steps.every(isEarlier);
}

/** The changes in `base`, with the deployed releases in the lock, and with constraints that allow those releases. */
function onDeployedReleases(
  { modules, lockFile, engine }: OpenedRoot,
  { steps, unlocked }: Deployment,
  base: ChangeSet,
): ChangeSet {
  const deployed = steps.flatMap((step) => step.deployed ?? []);
  const texts = modules
    .flatMap((module) => constraintsOf(reread(module, base)))
    .flatMap((one) => {
      const version = deployed.find(({ address }) => shortAddress(address) === one.provider)?.version;
      const mayChange = version && !isPinPackage(version) && one.file.origin === "local";
      return mayChange ? [[one, constraintAllowing(one.text, version)] as const] : [];
    });
  const content = withLocked(textIn(base, lockFile), engine.name, [...deployed, ...unlocked]);
  return merged(base, withConstraints(base, texts), new Map([[lockFile, { content }]]));
}

const mayRunRemotely = (module: Module): boolean =>
  settingsIn(module, "cloud").length > 0 ||
  settingsIn(module, "backend", 1).some(({ block }) => block.labels[0] === "remote");

/**
 * Plans the working tree on the deployed releases. If that fails, as when someone has edited for the new release already,
 * it plans the revision of `--since` or else the last commit.
 */
export async function planBaseline(
  root: OpenedRoot,
  deployment: Deployment,
  workspace: string,
  env?: Parameters<RootUnit["baseline"]>[0],
): Promise<Plan | undefined> {
  const { context, modules, addressOf } = root;
  if (!hasBaseline(deployment, context.since !== undefined)) return undefined;
  const plan = (base: ChangeSet, isToday: boolean): Promise<Plan> =>
    planRoot(root, onDeployedReleases(root, deployment, base), {
      modules,
      workspace,
      addressOf,
      env: (workdir) => env?.(workdir, isToday),
    });
  const planned = await firstWithoutErrors(
    async () => (deployment.areModulesRaised ? undefined : plan(NO_CHANGES, true)),
    async () => {
      const { changes = NO_CHANGES } = context.since ?? (await context.lastCommit()) ?? {};
      return changes.size > 0 ? plan(changes, false) : undefined;
    },
  );
  if (!planned?.changes.size || !mayRunRemotely(modules[0] as Module)) return planned;
  throw new TfmuxError(
    "state",
    "Its workspace may run remotely, with variables that are not here, and a plan here on the deployed release is not empty. Give the same variables with --var-file or --var, and apply what is pending first.",
  );
}
