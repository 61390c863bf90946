/** An OpenTofu or Terraform root, or a Terragrunt unit, as a project of the loop. */
import { join, resolve } from "node:path";
import { lazy, TfmuxError } from "../../../base/index.js";
import { allowsVersion, formatAddress, type Pin, parseSourceAddress } from "../../../install/index.js";
import { isNamed, workspaceName } from "../../../inventory/index.js";
import { installPinRuntime } from "../../../packaging/index.js";
import { type ChangeSet, merged, NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { copyFolder, isWithin } from "../../changeset/copy.js";
import type { Plan } from "../../plans/plan.js";
import type { FoundFolder } from "../find.js";
import {
  type Context,
  firstWithoutErrors,
  type Project,
  type Skipped,
  type Step,
  type Unit,
} from "../unit.js";
import { constraintAllowing, withConstraints } from "./constraints.js";
import { diagnosticsOf } from "./diagnostics.js";
import { type Engine, engineFor } from "./engine.js";
import { ENGINE_LOCK, isPinPackage, lockedIn, withLocked } from "./lock.js";
import { callsOf, type Module, readModules, reread, settingsIn } from "./modules.js";
import { isServedByTfmux, type PinnedReleases } from "./pinned.js";
import { pinnedSteps } from "./pinned-steps.js";
import { dataName, type Planning, planRoot, type RunnableRoot, resetData, runEngine } from "./planner.js";
import { asConstraint, resolveRelease, withPlatformsOf } from "./releases.js";
import { constraintOn, constraintsOf, providersOf, shortAddress } from "./requirements.js";
import { terragruntWorkdir } from "./terragrunt.js";
import { rootWorkdir, type Workdir } from "./workdir.js";
import { statesOf, type Workspace, workspacesOf } from "./workspaces.js";

export interface RootStep extends Step {
  /** The release that is deployed, with the hashes that bind it. It may be a package of tfmux's: see `isPinPackage`. */
  readonly deployed: Pin | undefined;
  readonly target: Pin;
  /** What that package serves, if it is the one that the root has now. */
  readonly pinned?: PinnedReleases;
}

export interface RootUnit extends Unit {
  readonly workspace: string;
  /** The baseline once more, with more variables for the engine. `isToday`: it plans today's files, not a commit's. */
  baseline(env?: (workdir: Workdir, isToday: boolean) => NodeJS.ProcessEnv): Promise<Plan | undefined>;
}

export interface Root extends Project {
  readonly kind: "root";
  readonly isTerragrunt: boolean;
  readonly engine: Engine;
  /** The root module comes first. */
  readonly modules: readonly Module[];
  readonly steps: readonly RootStep[];
  readonly units: readonly RootUnit[];
  readonly lockFile: string;
  /** The providers that it needs and its lock lacks, at the releases that `init` would choose. */
  readonly unlocked: readonly Pin[];
  /** The full address of a provider, as its engine reads a source. */
  addressOf(source: string): string;
  /** The raw state of each unit. It holds secrets. */
  states(): Promise<readonly string[]>;
}

/** A root before anything is known of an upgrade. */
export interface OpenedRoot extends RunnableRoot {
  readonly found: FoundFolder;
  readonly modules: readonly Module[];
}

const typeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

/** Reads a root's modules. Those that are not local are fetched, in a copy. */
export async function openRoot(
  found: FoundFolder,
  context: Context,
  chosen: Engine | undefined,
): Promise<OpenedRoot> {
  const { dir, name, kind } = found;
  const given = kind === "terragrunt" ? process.env.TG_TF_PATH : undefined;
  const engine = chosen ?? (await engineFor(dir, name, given, context.scratch.signal));
  const isTofu = engine.name === "tofu";
  const local = readModules(dir, { isTofu });
  const prepareWorkdir =
    kind === "terragrunt" ? terragruntWorkdir(found, context, engine) : rootWorkdir(found);
  const dataDir = resolve(dir, found.settings.env.TF_DATA_DIR ?? (process.env.TF_DATA_DIR || ".terraform"));
  const root = { context, dir, engine, prepareWorkdir, dataDir, downloads: "", found };
  if (kind === "root" && local.missing.length === 0) return { ...root, modules: local.modules };

  return context.withCopy(async (copy) => {
    const workdir = await prepareWorkdir(copy, NO_CHANGES, undefined);
    const isInPlace = dataDir === join(dir, dataName(workdir.env));
    const data = await resetData({ ...root, downloads: isInPlace ? join(dataDir, "modules") : "" }, workdir);
    const fetched = await runEngine(root, workdir, [
      "get",
      "-no-color",
      ...(isTofu ? workdir.variables : []),
    ]);
    if (!fetched.ok)
      throw new TfmuxError(
        "state",
        `Its modules cannot be fetched.\n${fetched.stderr.replaceAll(copy.prefix, "")}`,
      );
    const { modules } = readModules(workdir.dir, { isTofu, dataDir: data, original: workdir.original });
    if (!modules.some(({ address, isDownloaded }) => address && isDownloaded)) return { ...root, modules };
    const downloads = context.scratch.folder();
    await copyFolder(join(data, "modules"), downloads);
    return { ...root, modules, downloads };
  });
}

/** The workspaces that the settings ask for, and the others. */
export async function chooseWorkspaces(
  root: OpenedRoot,
): Promise<{ chosen: Workspace[]; others: Workspace[] }> {
  const { kind, settings } = root.found;
  const all =
    kind === "root"
      ? await workspacesOf(root, root.modules[0] as Module)
      : [{ name: "default", isEmpty: false }];
  const asked = settings.workspaces;
  const chosen = all.filter(({ name }) => kind !== "root" || !asked || asked.includes(name));
  return { chosen, others: all.filter((one) => !chosen.includes(one)) };
}

/** Whether a revision called other releases of modules, so that today's files say nothing of what is deployed. */
function hasRaisedModules({ found, modules }: OpenedRoot, then: ChangeSet): boolean {
  const isRaised = (module: Module): boolean => {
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

/** A root as a project, or the reason why this upgrade does not concern it. */
export async function upgradeRoot(opened: OpenedRoot): Promise<Root | Skipped> {
  const { context, found, dir, engine, modules } = opened;
  const addressOf = (source: string): string =>
    formatAddress(
      parseSourceAddress(source.split("/").length === 3 ? source : `${engine.host}/${shortAddress(source)}`),
    );
  const lockFile = join(dir, ENGINE_LOCK);
  const then = context.since?.changes ?? NO_CHANGES;
  const [locked = [], earlier = []] = [NO_CHANGES, then].map((changes) =>
    lockedIn(textIn(changes, lockFile), lockFile),
  );
  const required = [...new Set(modules.flatMap(providersOf).map(addressOf))];
  const find = (pins: readonly Pin[], address: string): Pin | undefined =>
    pins.find((pin) => pin.address === address);

  /** With no lock, only a constraint that admits one release says which is deployed. */
  async function deployedOf(address: string): Promise<Pin | undefined> {
    const asked = constraintOn(
      modules.map((module) => reread(module, then)),
      address,
    );
    const exact = /(?:^|,)\s*=?\s*(\d[^,\s]*)/.exec(asked)?.[1];
    return find(earlier, address) ?? (exact ? resolveRelease(context, address, exact) : undefined);
  }

  async function stepFor(address: string): Promise<RootStep[]> {
    const served = find(locked, address);
    if (served && context.wanted.length > 0 && isServedByTfmux(dir, opened.dataDir, served)) {
      const others = required.filter((other) => other !== address);
      const own = await pinnedSteps(context, dir, served, await deployedOf(address), others);
      if (own.length > 0 || !context.since) return own;
    }
    const wanted = context.wanted.find(({ name }) => isNamed(address, name));
    if (!wanted && !context.since) return [];
    const [present, deployed, constraint] = [
      find(locked, address),
      await deployedOf(address),
      constraintOn(modules, address),
    ];
    const isUsable = present && (isPinPackage(present.version) || allowsVersion(constraint, present.version));
    if (
      !wanted &&
      !present &&
      !deployed &&
      constraint ===
        constraintOn(
          modules.map((one) => reread(one, then)),
          address,
        )
    )
      return [];
    const release =
      !wanted && isUsable
        ? present
        : await resolveRelease(context, address, wanted ? asConstraint(wanted.version) : constraint);
    if (!wanted && (release.version === deployed?.version || (!deployed && earlier.length > 0))) return [];
    const target =
      release.version === present?.version ? present : await withPlatformsOf(context, present, release);
    return [
      {
        name: typeIn(address),
        provider: address,
        from: deployed?.version,
        to: target.version,
        wanted,
        deployed,
        target,
      },
    ];
  }

  // The lock also has a provider that only the state still needs.
  const known = new Set([...required, ...locked.map(({ address }) => address)]);
  const steps = (await Promise.all([...known].map(stepFor))).flat();
  const isRaised = context.since !== undefined && hasRaisedModules(opened, then);
  if (steps.length === 0 && !isRaised) {
    const names = context.wanted.map(({ name }) => name).join(" or ");
    return {
      name: found.name,
      reason: names ? `It does not use ${names}.` : `It has raised nothing since ${context.since?.name}.`,
    };
  }
  if ([...locked, ...earlier].some(({ version }) => isPinPackage(version))) await installPinRuntime();
  const unlocked = await Promise.all(
    required
      .filter((address) => !find(locked, address) && !steps.some(({ provider }) => provider === address))
      .map((address) => resolveRelease(context, address, constraintOn(modules, address))),
  );

  /** Some files with the lock of the deployed releases, and with constraints that admit those. */
  function onDeployed(base: ChangeSet): ChangeSet {
    const deployed = steps.flatMap((step) => step.deployed ?? []);
    const texts = modules
      .flatMap((module) => constraintsOf(reread(module, base)))
      .flatMap((one) => {
        const version = deployed.find(({ address }) => shortAddress(address) === one.provider)?.version;
        const isOpen = version && !isPinPackage(version) && one.file.origin === "local";
        return isOpen ? [[one, constraintAllowing(one.text, version)] as const] : [];
      });
    const content = withLocked(textIn(base, lockFile), engine.name, [...deployed, ...unlocked]);
    return merged(base, withConstraints(base, texts), new Map([[lockFile, { content }]]));
  }
  // A lock that names the new release already says nothing of what is deployed.
  const hasBaseline =
    steps.every(({ from }) => from !== undefined) &&
    (isRaised || steps.some(({ deployed, pinned, to }) => pinned || deployed?.version !== to));
  const isRunRemotely = [
    ...settingsIn(modules[0] as Module, "cloud"),
    ...settingsIn(modules[0] as Module, "backend", 1),
  ].some(({ block }) => block.type === "cloud" || block.labels[0] === "remote");

  function unitOf({ name: workspace }: Workspace, count: number): RootUnit {
    const plan = (changes: ChangeSet, env?: Planning["env"]): Promise<Plan> =>
      planRoot(opened, changes, { modules, workspace, addressOf, env });
    async function baseline(env?: Parameters<RootUnit["baseline"]>[0]): Promise<Plan | undefined> {
      if (!hasBaseline) return undefined;
      const planned = await firstWithoutErrors(
        async () => (isRaised ? undefined : plan(onDeployed(NO_CHANGES), (workdir) => env?.(workdir, true))),
        async () => {
          const { changes = NO_CHANGES } = context.since ?? (await context.lastCommit()) ?? {};
          return changes.size > 0 ? plan(onDeployed(changes), (workdir) => env?.(workdir, false)) : undefined;
        },
      );
      if (!isRunRemotely || !planned?.changes.size) return planned;
      throw new TfmuxError(
        "state",
        "Its workspace may run remotely, with variables that are not here, and a plan here on the deployed release is not empty. Give the same variables with --var-file or --var, and apply what is pending first.",
      );
    }
    return {
      kind: found.kind as RootUnit["kind"],
      name: workspaceName(found.name, workspace, count),
      workspace,
      plan,
      baseline,
    };
  }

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
  const dirs = [dir, ...modules.map((module) => module.dir), ...(context.out ? [context.out] : [])];
  const files = new Set(modules.flatMap((module) => module.files.map(({ path }) => path)));
  /** A module that rules out the deployed release can have nothing in the baseline. */
  const isAhead = (module: Module): boolean =>
    steps.some(
      ({ provider, from, target }) =>
        from &&
        !isPinPackage(from) &&
        shortAddress(target.address) === shortAddress(provider) &&
        !allowsVersion(constraintOn([module], provider), from),
    );
  const ahead = lazy(() =>
    modules.filter((module) => module.address && isAhead(module)).map(({ address }) => address),
  );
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
    units: planned.map((one) => unitOf(one, count)),
    skipped,
    isPartial: others.some(({ isEmpty }) => !isEmpty),
    deploy: found.kind === "terragrunt" ? "terragrunt apply" : `${engine.name} init && ${engine.name} apply`,
    reads: (path) =>
      files.has(path) || dirs.some((one) => isWithin(one, path)) || isWithin(join(path, ".."), dir),
    states: lazy(() => statesOf(opened, modules[0] as Module, found.kind === "terragrunt", planned)),
    deployedOf(type) {
      const own = steps.filter(({ provider }) => provider === type.provider);
      const step = own.find(({ name }) => type.type.startsWith(`${name}_`)) ?? own[0];
      return (step?.pinned?.versionsOf(type) ?? [step?.from]).find((version) => version !== step?.to);
    },
    accepts: (change) =>
      change.action === "create"
        ? ahead().some((module) => change.address.replace(/\[.*?\]/g, "").startsWith(`${module}.`))
        : steps.some(
            ({ provider, pinned, to }) => provider === change.of?.provider && pinned?.accepts(change, to),
          ),
    locate: diagnosticsOf(modules, addressOf).locate,
  };
}
