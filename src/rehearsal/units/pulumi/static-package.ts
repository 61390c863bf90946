/**
 * Rehearses the upgrade of a static package. The program keeps its SDK, and src/static serves it with the new release.
 */
import { existsSync, realpathSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { projectFileOf, type StaticPackage, staticPackage } from "../../../assembly/index.js";
import { lazy, TfmuxError } from "../../../base/index.js";
import { policyOf } from "../../../gate/index.js";
import { allowsVersion } from "../../../install/index.js";
import {
  askedReleases,
  plainManifest,
  releaseIn,
  type Stack,
  type StackProvider,
  type StackResource,
  withReleases,
} from "../../../inventory/index.js";
import { parseManifest } from "../../../manifest/index.js";
import { attachedManifest } from "../../../packaging/index.js";
import { isObject, reveal } from "../../../pulumi/values/index.js";
import {
  ask,
  type Callable,
  createRoutes,
  defaultRelease,
  fetchPlugin,
  installedReleases,
  isStateOnly,
  newestFirst,
  type Rehearsal,
  type Routes,
  releaseOf,
  type StaticSchema,
} from "../../../static/index.js";
import { ResourceProvider as rpc } from "../../../wire/generated/pulumi_provider.js";
import { type ChangeSet, NO_CHANGES, textIn } from "../../changeset/change-set.js";
import { tokenIn } from "../../plans/from-pulumi.js";
import type { TypeName } from "../../plans/plan.js";
import type { FoundFolder } from "../find.js";
import { asConstraint } from "../root/releases.js";
import type { Context, RequestedProvider } from "../unit.js";
import { type PackageMove, type Serving, tfmuxCommand, tfmuxFolders } from "./package.js";
import { chooseStacks, projectSettings, runPulumi } from "./stacks.js";

export interface StaticMove extends PackageMove {
  readonly kind: "static";
  /**
   * The path of the package's manifest, which need not exist yet, and the manifest's present text and parsed content.
   */
  readonly file: string;
  readonly text: string;
  readonly pkg: StaticPackage;
  /**
   * `sdks` are the program's SDK releases, newest first. `from` is the one that is upgraded, and is undefined if the
   * user has upgraded it already.
   */
  readonly sdks: readonly string[];
  readonly from: string | undefined;
  readonly to: string;
  /** The server that the stacks fetch it from, if that is not the default. */
  readonly server: string | undefined;
  /** Whether the program's language has an SDK. */
  readonly hasSdk: boolean;
  /** The resources of the rehearsed stacks that get the release `to`, unless they are pinned. */
  readonly resources: readonly StackResource[];
  /** The routes of the present manifest, for the SDK that is upgraded. */
  readonly routes: Routes;
  readonly schemas: ReadonlyMap<string, StaticSchema>;
  /** The types whose state a proof found to need an upgrade with no write. Only an attached tfmux can do that. */
  readonly stateOnly: ReadonlySet<string>;
  /** Whether an inline Automation API program may be what deploys the stacks. */
  mayBeInline(): Promise<boolean>;
}

const isStatic = ({ base }: StackProvider): boolean => base === undefined;

const versionsIn = (stacks: readonly Stack[], name: string): string[] =>
  newestFirst(
    stacks.flatMap(({ providers }) => providers).flatMap((one) => (one.name === name && one.version) || []),
  );

/**
 * The package's manifest: the one that was given, or the one that the launchers name, or else the first default name
 * that no other package uses.
 */
function manifestFor(
  { dir }: FoundFolder,
  { manifest }: Context,
  name: string,
): { file: string; text: string; pkg: StaticPackage } | undefined {
  const attached = attachedManifest(dir, name);
  const candidates = manifest
    ? [manifest]
    : attached
      ? [attached]
      : ["tfmux.yaml", `${name}.tfmux.yaml`].map((one) => join(dir, one));
  const all = candidates.map((path) => {
    const file = existsSync(path) ? realpathSync(path) : path;
    const text = textIn(NO_CHANGES, file) ?? plainManifest(name);
    return { file, text, pkg: staticPackage(parseManifest(text.replace(/^\ufeff/, ""), file)) };
  });
  const own = all.filter(({ pkg }) => pkg.name === name);
  // A package that tfmux built as a plugin of its own looks static in the state.
  if (own.some(({ pkg }) => pkg.providers.length === 0)) return undefined;
  return own.find(({ file }) => existsSync(file)) ?? own[0];
}

function serverIn(providers: readonly StackProvider[]): string | undefined {
  const urls = providers.map(({ config }) => {
    const internal = reveal(config().get("__internal"));
    return reveal((isObject(internal) ? internal : config()).get("pluginDownloadURL"));
  });
  return urls.find((url): url is string => typeof url === "string" && url !== "");
}

/**
 * Chooses the release that meets a constraint. Pulumi cannot list a plugin's releases, so this tries the program's SDKs
 * and the installed plugins, and then the newest release.
 */
async function chooseRelease(
  name: string,
  wanted: string | undefined,
  sdks: readonly string[],
  fetchNewest: () => Promise<void>,
): Promise<string> {
  if (wanted && /^v?\d+\.\d+\.\d+\S*$/.test(wanted)) return wanted.replace(/^v/, "");
  const meets = (version: string): boolean => allowsVersion(asConstraint(wanted), version);
  const known = wanted && newestFirst([...sdks, ...installedReleases(name)]).find(meets);
  if (known) return known;
  await fetchNewest();
  const newest = defaultRelease(name);
  if (newest && meets(newest)) return newest;
  throw new TfmuxError(
    "not-found",
    `Neither an installed release of the plugin ${name} nor its newest meets "${wanted}". Name one exactly, as in ${name}@7.1.0.`,
  );
}

/**
 * Wraps the plugin in a proof whose files do not attach tfmux. Where tfmux would only update the state, the plain
 * plugin would write to the resource. So this fails each such update as the gate would, and the loop responds by
 * attaching tfmux.
 */
function withoutStateOnly(plugin: Callable, types: Set<string>): Callable {
  const urns = new Set<string>();
  return {
    async *call(path, request) {
      if (path === rpc.update.path && urns.has(rpc.update.requestDeserialize(request).urn))
        throw new TfmuxError(
          "upgrade",
          "Without tfmux, this update of the state alone would be a write (upgradeUpdate).",
        );
      if (path !== rpc.diff.path) return yield* plugin.call(path, request);
      const answer = await ask(plugin, path, request);
      if (isStateOnly(answer)) {
        const { urn } = rpc.diff.requestDeserialize(request);
        urns.add(urn);
        types.add(tokenIn(urn));
      }
      yield answer;
    },
  };
}

/**
 * Whether an inline Automation API program may deploy these stacks. A stack's history tells; for an exported stack it
 * is unknown, so it may.
 */
async function mayBeInline(found: FoundFolder, context: Context): Promise<boolean> {
  for (const { stack, isExported } of (await chooseStacks(found, context)).chosen) {
    if (isExported) return true;
    const { stdout } = await runPulumi(found, context, [
      "stack",
      "history",
      "--json",
      "--page-size=1",
      `--stack=${stack}`,
    ]);
    if (stdout.includes('"auto.inline"')) return true;
  }
  return false;
}

async function openMove(
  found: FoundFolder,
  stacks: readonly Stack[],
  context: Context,
  { name, asked, wanted }: { name: string; asked: readonly string[]; wanted: RequestedProvider },
): Promise<StaticMove | undefined> {
  const manifest = manifestFor(found, context, name);
  if (!manifest) return undefined;
  const { file, text, pkg } = manifest;
  const own = stacks.flatMap((stack) => stack.resources).filter(({ provider }) => provider.name === name);
  const deployed = newestFirst([...versionsIn(stacks, name), ...own.flatMap((one) => releaseIn(one) ?? [])]);
  if (own.some((one) => releaseIn(one) === undefined))
    throw new TfmuxError(
      "state",
      `The program names no release of ${name}, so nothing says which one its resources are on. Run \`tfmux attach ${name}\` and \`pulumi up\` before you install another.`,
    );
  const sdks = asked.length > 0 ? asked : versionsIn(stacks, name);
  const server =
    pkg.providers.find((one) => one.pluginDownloadURL)?.pluginDownloadURL ??
    serverIn(own.map(({ provider }) => provider));
  const to = await chooseRelease(name, wanted.version, sdks, async () => {
    if (!context.install.offline) await fetchPlugin(name, undefined, server);
  });
  const missing =
    context.install.offline && [to, ...deployed].find((one) => !installedReleases(name).includes(one));
  if (missing)
    throw new TfmuxError(
      "install",
      `The plugin ${name} ${missing} is not installed, and --offline forbids fetching it.`,
    );
  // If the program has several SDK releases, the one just below the new release is upgraded.
  const order = newestFirst([...sdks, to]);
  const from = order[order.indexOf(to) + 1] ?? (sdks.includes(to) ? undefined : sdks.at(-1));
  const staying = sdks.filter((one) => one !== from && one !== to);
  const resources = own.filter(({ provider }) => !staying.includes(provider.version ?? ""));

  const fetching = { name, providers: [...pkg.providers, { key: "", pluginDownloadURL: server }] };
  const project = projectFileOf(found.dir) && found.dir;
  const [routes, schemas] = await withReleases(
    fetching,
    async ({ schema }) => {
      const versions = new Set([to, ...(from ? [from] : [])]);
      const all = await Promise.all([...versions].map(async (one) => [one, await schema(one)] as const));
      return [await createRoutes(pkg, from ?? to, schema), new Map(all)] as const;
    },
    project,
  );
  const hasSdk = projectSettings(found.dir).runtime !== "yaml";
  const isAttached = attachedManifest(found.dir, name) !== undefined;
  const stateOnly = new Set<string>();
  const launcher = join(found.dir, "tfmux-plugins", name, "other", `pulumi-resource-${name}`);

  function deployedOf({ kind, type, provider }: TypeName): string | undefined {
    if (provider !== name) return undefined;
    const onRelease = resources
      .filter(({ token }) => kind === "resources" && token === type)
      .flatMap((one) => releaseIn(one) ?? []);
    const today = routes.of(kind === "resources" ? kind : "dataSources", type)?.owner.release.version;
    const others = [today ?? [], resources.flatMap((one) => one.provider.version ?? [])].flat();
    // One pin has to suit every stack, and only the newest of their releases can read all their states.
    return (onRelease.length > 0 ? newestFirst(onRelease) : others).find((version) => version !== to);
  }

  async function serve(stack: Stack, changes: ChangeSet | undefined): Promise<Serving> {
    const served = join(context.scratch.folder(), "tfmux.yaml");
    await writeFile(served, (changes && textIn(changes, file)) ?? text);
    const [stored, every] = [
      versionsIn([stack], name),
      newestFirst([...sdks, ...deployed, ...installedReleases(name), to]),
    ];
    const gone = stored.filter((version) => !asked.includes(version));
    const moves = every.flatMap((version) => {
      if (changes) return version === from || sdks.length === 0 ? [[version, to]] : [];
      // In the baseline, an SDK that was upgraded since the last deployment is served by the release that the stack
      // still has.
      const below = newestFirst([version, ...gone]);
      return stored.includes(version) || gone.length === 0
        ? []
        : [[version, below[below.indexOf(version) + 1] ?? gone.at(-1)]];
    });
    const rehearsal: Rehearsal = { moves: Object.fromEntries(moves), hasSdk, isProof: changes !== undefined };
    const command = (release: string, args: readonly string[]): string[] =>
      tfmuxCommand("--rehearsed", served, release, JSON.stringify(rehearsal), ...args);
    const stem = `resource-${name}-v`;
    return {
      folders: [
        ...newestFirst([...stored, ...every]).map((version) => stem + version),
        ...(isAttached ? tfmuxFolders(stack) : []),
      ],
      command(folder, args) {
        if (folder.startsWith(stem)) return command(folder.slice(stem.length), args);
        const [flag, path = "", release = "", ...rest] = args;
        // The launcher may lie in a copy of the project.
        const isOwn = flag === "--attached" && path.replaceAll("\\", "/").includes(`tfmux-plugins/${name}/`);
        return isOwn ? command(release, rest) : undefined;
      },
      around: (plugin) =>
        changes && textIn(changes, launcher) === undefined ? withoutStateOnly(plugin, stateOnly) : plugin,
      typeOf: (kind, token) =>
        token.startsWith(`${name}:`) ? { kind, type: token, provider: name } : undefined,
      moves: (token) => changes !== undefined && token.startsWith(`${name}:`),
    };
  }

  return {
    kind: "static",
    name,
    needsRefresh: true,
    ...{ file, text, pkg, sdks, from, to, server, hasSdk, resources, routes, schemas, stateOnly },
    mayBeInline: lazy(() => mayBeInline(found, context)),
    steps: [
      {
        name,
        provider: name,
        from: from ?? deployed.find((version) => version !== to && !staying.includes(version)),
        to,
        wanted: context.wanted.includes(wanted) ? wanted : undefined,
      },
    ],
    serve,
    deployedOf,
    reads: (path) => path === file || path === launcher,
    accepts({ of, action }) {
      const route =
        of?.provider === name && of.kind === "resources" ? routes.of(of.kind, of.type) : undefined;
      const policy =
        route &&
        policyOf({ options: route.options, owner: { ...route.owner, release: releaseOf(name, to) } });
      if (!policy) return false;
      return action === "update"
        ? policy.upgradeUpdate
        : action === "replace"
          ? policy.upgradeReplace
          : action === "output" && policy.upgradeOutputs;
    },
  };
}

/** The static packages that the command names or, with `--since`, whose SDK is not the one that the stacks are deployed with. */
export async function openStaticPackages(
  found: FoundFolder,
  stacks: readonly Stack[],
  context: Context,
  own: readonly PackageMove[],
): Promise<StaticMove[]> {
  const names = new Set(
    stacks.flatMap(({ providers }) => providers.filter(isStatic)).map(({ name }) => name),
  );
  // An exported stack comes with no program to ask.
  const hasProgram = found.settings.stacks.length > 0;
  const moves: StaticMove[] = [];
  for (const name of names) {
    const given = context.wanted.find((one) => one.name === name);
    // A name may mean a provider in a manifest, and a static package too. The manifest's comes first.
    const isTaken = own.some(
      (one) => one.name === name || (given && one.steps.some(({ wanted }) => wanted === given)),
    );
    if ((!given && !context.since) || isTaken) continue;
    const asked = hasProgram ? await askedReleases(found.dir, name) : [];
    const raised = asked.find((version) =>
      stacks.some(
        (stack) => versionsIn([stack], name).length > 0 && !versionsIn([stack], name).includes(version),
      ),
    );
    const wanted = given ?? (raised ? { name, version: raised } : undefined);
    const move = wanted && (await openMove(found, stacks, context, { name, asked, wanted }));
    if (move) moves.push(move);
  }
  return moves;
}
