/**
 * Rehearses the upgrade of a package that tfmux makes from a manifest. The program keeps its SDK, and the plugin is
 * given the new package's parameter instead of the SDK's.
 */
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { lockManifest } from "../../../assembly/index.js";
import { pluginsDir, TfmuxError } from "../../../base/index.js";
import { policyOf } from "../../../gate/index.js";
import { allowsVersion, lockOf } from "../../../install/index.js";
import {
  chooseProvider,
  earlierReleases,
  fetchRelease,
  isNamed,
  type OpenedManifest,
  openManifest,
  type ProviderRelease,
  type Stack,
} from "../../../inventory/index.js";
import { type Origin, parseManifest } from "../../../manifest/index.js";
import type { Release, Target } from "../../../muxer/index.js";
import { HISTORY_FILE, openPackage, type Package, publishDefinition } from "../../../pulumi/package/index.js";
import { recordOf } from "../../../pulumi/state/index.js";
import { ask, type Callable } from "../../../static/index.js";
import { ResourceProvider as rpc } from "../../../wire/generated/pulumi_provider.js";
import { bytesIn, type ChangeSet, digestOf, NO_CHANGES, textIn } from "../../changeset/change-set.js";
import type { TypeName } from "../../plans/plan.js";
import { constraintAllowing } from "../root/constraints.js";
import { asConstraint } from "../root/releases.js";
import type { Context, RequestedProvider, Step } from "../unit.js";
import { type PackageMove, type Serving, tfmuxFolders } from "./package.js";

export interface TfmuxPackageStep extends Step {
  readonly target: ProviderRelease;
  /** The keys of the provider's earlier releases in the manifest. */
  readonly earlier: ReadonlySet<string>;
}

export interface TfmuxPackageMove extends PackageMove {
  readonly kind: "own";
  readonly current: OpenedManifest;
  readonly steps: readonly TfmuxPackageStep[];
  /** Whether the stacks use it as a plugin of its own, which `tfmux build --for pulumi` wrote. */
  readonly isStandalone: boolean;
  /** The release that a pin keeps a type on. */
  releaseOf(type: TypeName): Promise<ProviderRelease>;
  /** The package that the manifest and lock define once the changes are made, with the text of its history file. */
  published(changes: ChangeSet): Promise<{ pkg: Package; history: string }>;
}

/** Opens a package and stops its providers. Only its tokens and routes are needed here, and it still knows those. */
async function closed<P extends Package>(opening: Promise<P>): Promise<P> {
  const pkg = await opening;
  await pkg.muxer.close();
  return pkg;
}

const targetOf = (
  pkg: Package | undefined,
  kind: "resources" | "dataSources",
  token: string,
): Target | undefined => (kind === "resources" ? pkg?.resource(token) : pkg?.invoke(token))?.target;

/** Wraps the plugin so that it serves this package, whichever package of that name the engine asks for. */
function serving(plugin: Callable, { name, version, parameter: value }: Package): Callable {
  return {
    call(path, request) {
      const asked =
        path === rpc.parameterize.path && rpc.parameterize.requestDeserialize(Buffer.from(request)).value;
      const isOwn = asked && asked.name === name;
      if (!isOwn) return plugin.call(path, request);
      return (async function* () {
        await ask(plugin, path, rpc.parameterize.requestSerialize({ value: { name, version, value } }));
        // The engine refuses an answer with another version than it asked for.
        yield rpc.parameterize.responseSerialize(asked);
      })();
    },
  };
}

/**
 * Wraps the plugin so that it behaves like this package's stand-alone plugin, which gets no Parameterize call from the
 * engine.
 */
function standalone(plugin: Callable, pkg: Package): Callable {
  const { name, version, parameter: value } = pkg;
  const ready = ask(
    plugin,
    rpc.parameterize.path,
    rpc.parameterize.requestSerialize({ value: { name, version, value } }),
  );
  ready.catch(() => {});
  return {
    async *call(path, request) {
      await ready;
      if (path !== rpc.getSchema.path) yield* plugin.call(path, request);
      else
        yield rpc.getSchema.responseSerialize({
          schema: Buffer.from(await pkg.schema({ standalone: true })),
        });
    },
  };
}

/** The providers whose version in the manifest or its lock is not the one at the revision of `--since`. */
function raisedSince({ since }: Context, { file, manifest, providers }: OpenedManifest): RequestedProvider[] {
  const then = since && textIn(since.changes, file);
  if (!since || then === undefined) return [];
  const [earlier, lock] = [
    parseManifest(then, file).manifest.providers,
    textIn(since.changes, lockOf(file).lockFile) ?? "",
  ];
  return manifest.providers.flatMap(({ key, origin }) => {
    const [old, pin] = [earlier.find((one) => one.key === key)?.origin, providers.get(key)?.pin];
    if (origin.kind !== "source" || old?.kind !== "source" || pin?.kind !== "source") return [];
    const isLocked = allowsVersion(origin.version, pin.version);
    const isSame = isLocked && old.version === origin.version && lock.includes(JSON.stringify(pin.version));
    return isSame ? [] : { name: key, version: isLocked ? pin.version : origin.version };
  });
}

/**
 * The release with the version text to write in the manifest: the constraint from the command line, or else one in the
 * manifest's present style.
 */
function inStyle(
  release: ProviderRelease,
  { version: given = "" }: RequestedProvider,
  written: Origin | undefined,
): ProviderRelease {
  if (release.pin.kind !== "source" || written?.kind !== "source" || /[<>~]/.test(given)) return release;
  const { version } = release.pin;
  return {
    ...release,
    origin: {
      ...release.origin,
      version: written.version ? constraintAllowing(written.version, version) : version,
    },
  };
}

/** Opens a manifest for an upgrade of `stacks`. Undefined if the upgrade concerns none of the manifest's providers. */
export async function openTfmuxPackage(
  file: string,
  stacks: readonly Stack[],
  context: Context,
): Promise<TfmuxPackageMove | undefined> {
  const { install, scratch } = context;
  const current = await openManifest({ ...install, manifest: file });
  await current.muxer.close();
  const { manifest, providers, loaded } = current;
  const { name } = manifest;
  const isOwn = (wanted: RequestedProvider): boolean =>
    providers.has(wanted.name) ||
    [...providers.values()].some(({ pin }) => isNamed(pin.address, wanted.name));
  const asked = [...raisedSince(context, current), ...context.wanted.filter(isOwn)];
  const moving = new Map(asked.map((wanted) => [chooseProvider(current, wanted.name), wanted]));
  const providerIn = (stack: Stack): Stack["providers"][number] | undefined =>
    stack.providers.find((one) => one.name === name);
  if (moving.size === 0) return undefined;

  /**
   * The package that a stack is deployed with. Its parameter is in the state, or in the folder of a stand-alone plugin.
   */
  const opened = new Map<string, Promise<Package>>();
  function deployedIn(stack: Stack): Promise<Package> | undefined {
    const { base, version } = providerIn(stack) ?? {};
    const folder = join(pluginsDir(), `resource-${name}-v${version}`);
    const isBuilt = !base && existsSync(join(folder, "parameter"));
    const parameter = isBuilt
      ? readFileSync(join(folder, "parameter"))
      : base?.plugin === "tfmux" && base.parameter;
    if (!parameter) return undefined;
    const key = Buffer.from(parameter).toString();
    if (!opened.has(key))
      opened.set(key, closed(openPackage(parameter, isBuilt ? folder : loaded.baseDir, install.warn)));
    return opened.get(key);
  }
  const deployed = await Promise.all(stacks.flatMap((stack) => deployedIn(stack) ?? []));
  const isStandalone = stacks.some((stack) => providerIn(stack)?.base === undefined && deployedIn(stack));

  const steps: TfmuxPackageStep[] = [];
  for (const [key, wanted] of moving) {
    const target = inStyle(
      await fetchRelease(current, key, asConstraint(wanted.version), install),
      wanted,
      manifest.providers.find((one) => one.key === key)?.origin,
    );
    const { address, version: to } = target.member.release;
    const [from] = [...deployed.map(({ muxer }) => muxer), current.muxer]
      .flatMap(({ members }) => members.get(key)?.release.version ?? [])
      .sort((a, b) => Number(a === to) - Number(b === to));
    const isGiven = context.wanted.includes(wanted);
    steps.push({
      name: key,
      provider: address,
      from,
      to,
      wanted: isGiven ? wanted : undefined,
      target,
      earlier: earlierReleases(current, key),
    });
  }

  /**
   * Finds the earlier release that serves a type now: in a deployed package, or else in the manifest, or else in its
   * resources' state records.
   */
  function stayOf({
    kind,
    type,
    provider,
  }: TypeName): { release: Release; pkg?: Pick<Package, "muxer" | "definition">; key?: string } | undefined {
    const step = steps.find((one) => one.provider === provider);
    const isEarlier = ({ fingerprint, address }: Release): boolean =>
      address === provider && fingerprint !== step?.target.member.release.fingerprint;
    if (!step) return undefined;
    for (const pkg of [...deployed, { muxer: current.muxer, definition: loaded.definition }]) {
      const owner = pkg.muxer.target(kind, type)?.owner;
      if (owner && isEarlier(owner.release)) return { release: owner.release, pkg, key: owner.key };
    }
    const own = stacks
      .flatMap(({ resources }) => resources)
      .filter(
        ({ token }) =>
          kind === "resources" && deployed.some((pkg) => targetOf(pkg, kind, token)?.name === type),
      );
    const release = own
      .flatMap(({ open }) => recordOf(open().outputs)?.release ?? [])
      .find((one) => isEarlier(one) && one.fingerprint === one.version);
    return release && { release };
  }
  const stays = new Map<string, ReturnType<typeof stayOf>>();
  function stay(type: TypeName): ReturnType<typeof stayOf> {
    const key = `${type.kind} ${type.type}`;
    if (!stays.has(key)) stays.set(key, stayOf(type));
    return stays.get(key);
  }

  async function releaseOf(type: TypeName): Promise<ProviderRelease> {
    const [found, step] = [stay(type), steps.find(({ provider }) => provider === type.provider)];
    const known = [...providers.values()].find(
      ({ member }) =>
        member.release.fingerprint === found?.release.fingerprint && member.release.address === type.provider,
    );
    if (known) return known;
    const pin = found?.pkg?.definition.providers.find(({ key }) => key === found.key)?.pin;
    const member = found?.pkg?.muxer.members.get(found.key ?? "");
    if (!step || !found) throw new TfmuxError("usage", `${type.type} has no earlier release to stay on.`);
    if (!pin || !member) return fetchRelease(current, step.name, found.release.version, install);
    return {
      member,
      pin,
      origin:
        pin.kind === "source"
          ? { source: step.target.origin.source, version: pin.version }
          : { [pin.kind]: pin.path.replace(/^(?![./])/, "./") },
    };
  }

  const [lockFile, historyFile] = [lockOf(file).lockFile, join(dirname(file), HISTORY_FILE)];
  const made = new Map<string, ReturnType<TfmuxPackageMove["published"]>>();
  async function publish(changes: ChangeSet): ReturnType<TfmuxPackageMove["published"]> {
    // Publishing writes the history beside the manifest, so it is given a folder of its own.
    const beside = join(scratch.folder(), basename(file));
    for (const [path, content] of [
      [lockFile, bytesIn(changes, lockFile)],
      [historyFile, bytesIn(NO_CHANGES, historyFile)],
    ] as const)
      if (content) await writeFile(join(dirname(beside), basename(path)), content);
    const parsed = parseManifest(textIn(changes, file)?.replace(/^\ufeff/, "") ?? "", file);
    const pinned = await lockManifest(
      parsed.manifest,
      dirname(file),
      { ...install, ...lockOf(beside), dryRun: true },
      parsed.locate,
    );
    const definition = { ...pinned, manifestFile: loaded.definition.manifestFile };
    const pkg = await closed(
      publishDefinition(
        { definition, baseDir: loaded.baseDir, manifestFile: beside, locate: parsed.locate },
        { ...install, write: true },
      ),
    );
    return { pkg, history: textIn(NO_CHANGES, join(dirname(beside), HISTORY_FILE)) ?? "" };
  }
  function published(changes: ChangeSet): ReturnType<TfmuxPackageMove["published"]> {
    const key = digestOf(
      new Map([file, lockFile].map((path) => [path, { content: bytesIn(changes, path) ?? "" }])),
    );
    if (!made.has(key)) made.set(key, publish(changes));
    return made.get(key) as ReturnType<TfmuxPackageMove["published"]>;
  }

  async function serve(stack: Stack, changes: ChangeSet | undefined): Promise<Serving> {
    const before = await deployedIn(stack);
    const pkg = changes ? (await published(changes)).pkg : before;
    const { base, version } = providerIn(stack) ?? {};
    const isAlone = version !== undefined && base === undefined;
    return {
      folders: isAlone ? (changes ? [`resource-${name}-v${version}`] : []) : tfmuxFolders(stack),
      around: (plugin) => (!pkg ? plugin : isAlone ? standalone(plugin, pkg) : serving(plugin, pkg)),
      typeOf(kind, token) {
        const target = targetOf(before, kind, token) ?? targetOf(pkg, kind, token);
        return (
          target && {
            kind: target.kind as TypeName["kind"],
            type: target.name,
            provider: target.owner.release.address,
          }
        );
      },
      moves(token) {
        const [old, next] = [before, pkg].map(
          (one) => targetOf(one, "resources", token)?.owner.release.fingerprint,
        );
        return token.startsWith(`${name}:`) && changes !== undefined && (old === undefined || old !== next);
      },
    };
  }

  return {
    kind: "own",
    name,
    needsRefresh: false,
    current,
    steps,
    isStandalone,
    releaseOf,
    published,
    serve,
    reads: (path) => [file, lockFile, historyFile].includes(path),
    deployedOf: (type) => stay(type)?.release.version,
    accepts({ of, action }) {
      const [route, step] = [
        of && current.muxer.target(of.kind, of.type),
        steps.find(({ provider }) => provider === of?.provider),
      ];
      const policy = route && step && policyOf({ options: route.options, owner: step.target.member });
      return (
        (action === "update" && policy?.upgradeUpdate) ||
        (action === "replace" && policy?.upgradeReplace) ||
        (action === "output" && policy?.upgradeOutputs) ||
        false
      );
    },
  };
}
