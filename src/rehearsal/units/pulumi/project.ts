/** A Pulumi project and its stacks, as a project of the loop. */
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { decodeParameter, loadStatic } from "../../../assembly/index.js";
import { lazy, TfmuxError } from "../../../base/index.js";
import type { Stack } from "../../../inventory/index.js";
import { keepSecrets } from "../../../secrets/index.js";
import type { ChangeSet } from "../../changeset/change-set.js";
import { isWithin } from "../../changeset/copy.js";
import { type Preview, propertyLeaves, readPreview, tokenIn } from "../../plans/from-pulumi.js";
import type { Change, Diagnostic, Location, Plan, TypeName } from "../../plans/plan.js";
import { uniqueTypes } from "../../plans/suspects.js";
import { readDifferently } from "../../plans/values.js";
import type { FoundFolder } from "../find.js";
import { type Context, firstWithoutErrors, type Project, type Skipped, type Unit } from "../unit.js";
import type { PackageMove, Serving } from "./package.js";
import { preview } from "./preview.js";
import { type Message, noteSecrets } from "./recorder.js";
import { replay } from "./replay.js";
import {
  chooseStacks,
  configSecrets,
  type NamedStack,
  programSecrets,
  projectSettings,
  readStack,
} from "./stacks.js";
import { openStaticPackages } from "./static-package.js";
import { openTfmuxPackage } from "./tfmux-package.js";

export interface PulumiProject extends Project {
  readonly kind: "pulumi";
  readonly packages: readonly PackageMove[];
  readonly stacks: readonly Stack[];
  readonly found: FoundFolder;
  readonly context: Context;
}

const STORED_INPUTS =
  "Only the stack's stored inputs were proven. That leaves out edits that are not applied yet, data sources, resource options, and what the program computes from outputs.";
const OLD_SDK =
  "The program ran with the SDK that it has now, which drops or refuses an argument that only the new release takes. If the program has one, move the SDK first, and run this again before `pulumi up`.";

/** The manifests of a project: the one that was given, or else the usual one and those that its stacks name. */
function manifestsOf({ dir }: FoundFolder, stacks: readonly Stack[], { manifest }: Context): string[] {
  if (manifest) return existsSync(manifest) ? [realpathSync(manifest)] : [];
  const named = stacks
    .flatMap(({ providers }) => providers)
    .flatMap(({ base }) => (base?.plugin === "tfmux" && decodeParameter(base.parameter).manifestFile) || []);
  const usual = [join(dir, "tfmux.yaml"), ...(isWithin(dir, process.cwd()) ? [resolve("tfmux.yaml")] : [])];
  const all = [...usual, ...named.map((path) => resolve(dir, path))].filter(existsSync);
  return [...new Set(all.map((path) => realpathSync(path)))];
}

async function packagesOf(
  found: FoundFolder,
  stacks: readonly Stack[],
  context: Context,
): Promise<PackageMove[]> {
  const packages: PackageMove[] = [];
  for (const file of manifestsOf(found, stacks, context)) {
    const own = (await loadStatic(file)) ? undefined : await openTfmuxPackage(file, stacks, context);
    if (own) packages.push(own);
  }
  return [...packages, ...(await openStaticPackages(found, stacks, context, packages))];
}

function planOf(
  previewed: Preview & { messages: readonly Message[] },
  stack: Stack,
  servings: readonly Serving[],
  mayHide: boolean,
): Plan {
  const known = (kind: "resources" | "dataSources", token: string): TypeName | undefined =>
    servings.map((one) => one.typeOf(kind, token)).find(Boolean);
  const typeOf = (kind: "resources" | "dataSources", token: string): TypeName =>
    known(kind, token) ?? { kind, type: token, provider: token.split(":")[0] ?? "" };
  const oldUrns = new Map(previewed.steps.map(({ urn, oldUrn }) => [urn, oldUrn]));
  function diagnostic({ text, urn = "", token }: Message): Diagnostic {
    const address = urn && !tokenIn(urn).startsWith("pulumi:") ? (oldUrns.get(urn) ?? urn) : undefined;
    // An error of the program itself, such as a YAML type error, has no URN, but its text may name a token.
    const tokens = address || token ? [] : (text.match(/[\w-]+:[\w/.-]*:\w+/g) ?? []);
    const [named, other] = uniqueTypes(
      tokens.flatMap((one) => known("resources", one) ?? known("dataSources", one) ?? []),
    );
    const of = address
      ? typeOf("resources", tokenIn(address))
      : token
        ? typeOf("dataSources", token)
        : other
          ? undefined
          : named;
    return { message: text, address: address ?? token, of, refersTo: named && other ? [named, other] : [] };
  }
  const of = (severity: string): Diagnostic[] =>
    previewed.messages.filter((one) => one.severity === severity).map(diagnostic);
  const moves = (token: string): boolean => servings.some((one) => one.moves(token));
  return {
    ...readPreview(previewed, { stack, mayHide, typeOf, moves }),
    errors: of("error"),
    warnings: of("warning"),
  };
}

/**
 * For `--state`, which has no program to run: adds a change for each resource whose outputs differ, if anything may use
 * them.
 */
function withChangedOutputs(plan: Plan, stack: Stack): Plan {
  const used = new Set([...stack.dependencies.values()].flat());
  const changed = stack.resources.flatMap(({ urn: address, open }): Change[] => {
    const instance = plan.instances.get(address);
    if (!instance || plan.changes.has(address) || !(used.has(address) || stack.outputs().size > 0)) return [];
    const [before, after] = [propertyLeaves(open().outputs), instance.values()];
    const { changed: paths, added } = readDifferently(before, after);
    // A new top-level attribute does not count, since no program can be using it yet.
    const isWithinOld = (path: string): boolean =>
      open().outputs.has(path.split(/[.[]/)[0] ?? "") && /[.[]/.test(path);
    return paths.length > 0 || added.some(isWithinOld)
      ? [{ address, of: instance.of, action: "output", before, after, forcing: [] }]
      : [];
  });
  return {
    ...plan,
    changes: new Map([...plan.changes, ...changed.map((one) => [one.address, one] as const)]),
  };
}

export async function openPulumiProject(
  found: FoundFolder,
  context: Context,
): Promise<PulumiProject | Skipped> {
  const { dir, name } = found;
  const { chosen, others } = await chooseStacks(found, context);
  const states = new Map<NamedStack, Stack | TfmuxError>();
  for (const one of chosen.filter(({ isEmpty }) => !isEmpty)) {
    const state = await readStack(found, context, one).catch((error: unknown) => {
      if (!(error instanceof TfmuxError) || error.code === "cancelled" || chosen.length === 1) throw error;
      return error;
    });
    states.set(one, state);
  }
  const stacks = [...states.values()].filter((one): one is Stack => !(one instanceof TfmuxError));
  const packages = await packagesOf(found, stacks, context);
  const [failure] = [...states.values()].filter((one) => one instanceof TfmuxError);
  if (packages.length === 0 && failure) throw failure;
  if (packages.length === 0) return { name, reason: "It has no package that this upgrade concerns." };
  const uses = (stack: Stack | TfmuxError | undefined): boolean =>
    stack instanceof TfmuxError ||
    (stack?.providers.some((one) => packages.some((pkg) => pkg.name === one.name)) ?? false);
  if (![...states.values()].some(uses))
    throw new TfmuxError(
      "state",
      `ITS STATE IS EMPTY: no stack that was given has anything of ${packages.map((one) => one.name).join(" or ")}, so a preview proves nothing. Check the backend with \`pulumi whoami -v\`.`,
    );
  const { runtime } = projectSettings(dir);

  function unitOf(
    { name: unit, stack: full, isExported }: NamedStack,
    stack: Stack | TfmuxError,
    refresh: boolean,
  ): Unit {
    // A program passes a data source its arguments without their secret marks, so secrets are noted at their origin.
    const hideSecrets = lazy(async () => {
      if (stack instanceof TfmuxError) return;
      for (const one of stack.everyValue()) noteSecrets(one);
      if (!isExported) keepSecrets([...(await configSecrets(found, context, full)), ...programSecrets(dir)]);
    });
    async function plan(changes: ChangeSet | undefined, at = dir): Promise<Plan> {
      if (stack instanceof TfmuxError) throw stack;
      const served = new Map(
        await Promise.all(packages.map(async (one) => [one.name, await one.serve(stack, changes)] as const)),
      );
      const servings = [...served.values()];
      const planned = isExported
        ? withChangedOutputs(
            planOf(await replay(found, context, stack, served, refresh), stack, servings, false),
            stack,
          )
        : planOf(
            await preview(found, context, { stack: full, dir: at, refresh, servings }),
            stack,
            servings,
            runtime !== "yaml",
          );
      if (planned.changes.size + planned.errors.length + planned.warnings.length > 0) await hideSecrets();
      return planned;
    }
    /** The baseline on an earlier commit's program, for a program that has been edited for the new release already. */
    async function earlier(): Promise<Plan | undefined> {
      const { changes } = (!isExported && (context.since ?? (await context.lastCommit()))) || {};
      const program = new Map([...(changes ?? [])].filter(([path]) => !path.includes(".pulumi")));
      if (![...program.keys()].some((path) => isWithin(dir, path))) return undefined;
      return context.withCopy(async (copy) => {
        await copy.apply(program);
        return plan(undefined, copy.path(dir));
      });
    }
    return {
      kind: isExported ? "state" : "stack",
      name: unit,
      notes: isExported ? [STORED_INPUTS] : runtime === "yaml" ? [] : [OLD_SDK],
      plan: (changes) => plan(changes),
      baseline: () => firstWithoutErrors(() => plan(undefined), earlier),
    };
  }

  const ways = packages.some(({ needsRefresh }) => needsRefresh) ? [false, true] : [false];
  const positions = lazy(
    () => new Map(stacks.flatMap(({ resources }) => resources).map((one) => [one.urn, one.sourcePosition])),
  );
  function locate(urn: string): Location | undefined {
    // A YAML program's source positions point into the language host, so they are of no use.
    const [, path, line] =
      (runtime !== "yaml" && /^project:\/\/\/(.+)#(\d+)/.exec(positions().get(urn) ?? "")) || [];
    return path ? { file: join(dir, decodeURIComponent(path)), line: Number(line) } : undefined;
  }
  return {
    kind: "pulumi",
    name,
    dir,
    found,
    context,
    packages,
    stacks,
    steps: packages.flatMap(({ steps }) => steps),
    units: [...states]
      .filter(([, stack]) => uses(stack))
      .flatMap(([one, stack]) => ways.map((refresh) => unitOf(one, stack, refresh))),
    skipped: [
      ...chosen
        .filter((one) => !uses(states.get(one)))
        .map((one) => ({ name: one.name, reason: "Its state has nothing of these packages." })),
      ...others.map((one) => ({
        name: one.name,
        reason:
          "It was not asked for. It shares the program, and the gate stops what the upgrade would change there.",
      })),
    ],
    isPartial: others.length > 0 || chosen.some(({ isExported }) => isExported),
    deploy: "pulumi up",
    reads: (path) => packages.some((one) => one.reads(path)),
    deployedOf: (type) => packages.map((one) => one.deployedOf(type)).find(Boolean),
    accepts: (change, plan) => packages.some((one) => one.accepts(change, plan)),
    locate,
  };
}
