/** Makes an opened root into a project of the loop, with one unit for each workspace. */
import { join } from "node:path";
import { lazy, memoize, TfmuxError } from "../../../base/index.js";
import { allowsVersion } from "../../../install/index.js";
import { workspaceName } from "../../../inventory/index.js";
import { installPinRuntime } from "../../../packaging/index.js";
import { isWithin } from "../../changeset/copy.js";
import { blockOf } from "../../plans/from-terraform.js";
import type { Plan } from "../../plans/plan.js";
import type { Skipped } from "../unit.js";
import { hasRaisedModules, planBaseline } from "./baseline.js";
import { diagnosticsOf } from "./diagnostics.js";
import { isPinPackage } from "./lock.js";
import type { Module } from "./modules.js";
import { chooseWorkspaces, type OpenedRoot } from "./open.js";
import { planRoot } from "./planner.js";
import { constraintOn, shortAddress } from "./requirements.js";
import type { Root, RootUnit } from "./root.js";
import { providersOfRoot, stepsOf, unlockedReleases } from "./steps.js";
import { statesOf, type Workspace } from "./workspaces.js";

interface Workspaces extends Pick<Root, "skipped" | "isPartial"> {
  readonly planned: readonly Workspace[];
  /** How many the root has in all. */
  readonly count: number;
}

/** The workspaces to plan. They all share one lock, so a real run may not leave out one that has resources. */
async function workspacesToPlan(opened: OpenedRoot): Promise<Workspaces> {
  const { context, found } = opened;
  const { chosen, others } = await chooseWorkspaces(opened);
  const count = chosen.length + others.length;
  if (chosen.length === 0)
    throw new TfmuxError(
      "usage",
      `It has no workspace named ${found.settings.workspaces?.join(" or ")}. It has ${others.map(({ name }) => name).join(", ")}. Choose other roots with --root.`,
    );
  const unasked = others.filter(({ isEmpty }) => !isEmpty).map(({ name }) => name);
  if (unasked.length > 0 && !context.isDryRun && !found.settings.ignoresOtherWorkspaces)
    throw new TfmuxError(
      "usage",
      `Its lock is also that of the workspaces ${unasked.join(", ")}, which would be upgraded unproven. Leave out --workspace, or give --dry-run. To ignore them for good, list the others as \`workspaces\` in tfmux.units.yaml.`,
    );
  // If all are empty, they are planned all the same, and the loop says what that means.
  const planned = chosen.some(({ isEmpty }) => !isEmpty) ? chosen.filter(({ isEmpty }) => !isEmpty) : chosen;
  const skipped = [...chosen, ...others]
    .filter((one) => !planned.includes(one))
    .map(({ name, isEmpty }) => ({
      name: workspaceName(found.name, name, count),
      reason: isEmpty ? "Its state is empty." : "It was not asked for, and shares the root's lock.",
    }));
  return { planned, skipped, count, isPartial: unasked.length > 0 };
}

/** A root as a project, or the reason why this upgrade does not concern it. */
export async function openRootProject(opened: OpenedRoot): Promise<Root | Skipped> {
  const { context, found, dir, engine, modules, lockFile, addressOf } = opened;
  const providers = providersOfRoot(opened);
  const steps = await stepsOf(opened, providers);
  const areModulesRaised = hasRaisedModules(opened);
  if (steps.length === 0 && !areModulesRaised) {
    const names = context.wanted.map(({ name }) => name).join(" or ");
    return {
      name: found.name,
      reason: names ? `It does not use ${names}.` : `It has raised nothing since ${context.since?.name}.`,
    };
  }
  if ([...providers.locked, ...providers.lockedBefore].some(({ version }) => isPinPackage(version)))
    await installPinRuntime();
  const unlocked = await unlockedReleases(opened, providers, steps);
  const { planned, skipped, count, isPartial } = await workspacesToPlan(opened);
  const unitOf = ({ name: workspace }: Workspace): RootUnit => ({
    kind: found.kind as RootUnit["kind"],
    name: workspaceName(found.name, workspace, count),
    workspace,
    plan: (changes) => planRoot(opened, changes, { modules, workspace, addressOf }),
    baseline: (env) => planBaseline(opened, { steps, unlocked, areModulesRaised }, workspace, env),
  });

  const dirs = [dir, ...modules.map((module) => module.dir), ...(context.out ? [context.out] : [])];
  const files = new Set([lockFile, ...modules.flatMap((module) => module.files.map(({ path }) => path))]);
  /** Whether a module needs a newer release than the deployed one, so that the baseline cannot plan it. */
  const isAhead = (module: Module): boolean =>
    steps.some(
      ({ provider, from, target }) =>
        from &&
        !isPinPackage(from) &&
        shortAddress(target.address) === shortAddress(provider) &&
        !allowsVersion(constraintOn([module], provider), from),
    );
  /** Those of them that have nothing in the state. The user is adding these, and so wants their resources created. */
  const addedIn = memoize(({ instances }: Plan): string[] => {
    const stored = [...instances.values()].filter(({ of }) => of.kind === "resources");
    return modules
      .filter((module) => module.address && isAhead(module))
      .map(({ address }) => `${address}.`)
      .filter((prefix) => !stored.some(({ block }) => block.startsWith(prefix)));
  });
  return {
    kind: "root",
    isTerragrunt: found.kind === "terragrunt",
    name: found.name,
    dir,
    engine,
    modules,
    steps,
    lockFile,
    unlocked,
    addressOf,
    units: planned.map(unitOf),
    skipped,
    isPartial,
    mayNeedBoth: modules.some((module) => module.address && isAhead(module)),
    deploy: found.kind === "terragrunt" ? "terragrunt apply" : `${engine.name} init && ${engine.name} apply`,
    reads: (path) =>
      files.has(path) || dirs.some((one) => isWithin(one, path)) || isWithin(join(path, ".."), dir),
    states: lazy(() => statesOf(opened, modules[0] as Module, found.kind === "terragrunt", planned)),
    deployedOf(type) {
      const own = steps.filter(({ provider }) => provider === type.provider);
      const step = own.find(({ name }) => type.type.startsWith(`${name}_`)) ?? own[0];
      return (step?.pinned?.versionsOf(type) ?? [step?.from]).find((version) => version !== step?.to);
    },
    accepts: (change, plan) =>
      change.action === "create"
        ? addedIn(plan).some((prefix) => blockOf(change.address).startsWith(prefix))
        : steps.some(
            ({ provider, pinned, to }) => provider === change.of?.provider && pinned?.accepts(change, to),
          ),
    locate: diagnosticsOf(modules, addressOf).locate,
  };
}
