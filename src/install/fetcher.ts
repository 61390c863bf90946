import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { TfmuxError } from "../base/index.js";
import { DEFAULT_HOST } from "./address.js";
import { buildDir, cachedNames, findInstalled, type Installed, providerDir } from "./cache.js";
import { covers, type InstallMethod } from "./cli-config.js";
import { allows, newestFirst, parseConstraints } from "./constraints.js";
import type { Context } from "./context.js";
import { mergeHashes, overlap } from "./hashes.js";
import { createHttp } from "./http.js";
import { createFilesystemMirror, createNetworkMirror, refusedOciMirror } from "./mirrors.js";
import { configPaths, platformName } from "./platform.js";
import { createRegistrySource } from "./registry.js";
import { type Build, describeBuild, type Offer, type Source } from "./source.js";
import { identify, store } from "./store.js";

/** Everything that may need the network. It is loaded only when the lock and the cache are not enough. */
export interface Fetcher {
  /** The newest version, over all of a provider's sources, that meets the constraint. */
  newest(address: string, constraint: string | undefined): Promise<string>;
  /** Takes a build from the first source that has it. */
  install(build: Build, locked?: readonly string[]): Promise<Installed>;
  close(): Promise<void>;
}

/** Follows the user's installation methods. */
export function createFetcher(context: Context): Fetcher {
  const { cache, config, env, offline } = context;
  const http = createHttp(context);
  const known = new Map<string, Source[]>();

  function open(method: InstallMethod): Source[] {
    if (method.kind === "filesystem_mirror") return [createFilesystemMirror(method.path)];
    if (offline) return [];
    if (method.kind === "network_mirror") return [createNetworkMirror(method, http)];
    if (method.kind === "direct") return [createRegistrySource(context, http, method.retries)];
    return [refusedOciMirror()];
  }

  async function sourcesOf(address: string): Promise<Source[]> {
    const methods = config.methods ?? (await impliedMethods(address, env));
    const sources = known.get(address) ?? methods.filter((method) => covers(method, address)).flatMap(open);
    known.set(address, sources);
    return sources;
  }

  async function notFound(problem: string, address: string): Promise<TfmuxError> {
    const places = [
      ...(offline ? ["the cache"] : []),
      ...(await sourcesOf(address)).map((source) => source.description),
    ];
    const sentences = [
      places.length > 0
        ? `${problem} Looked in ${places.join(", ")}.`
        : `${problem} No provider_installation method in the CLI configuration covers it.`,
      offline && "Run once without --offline.",
      config.methods &&
        address.startsWith(`${DEFAULT_HOST}/`) &&
        "If your mirror was filled by Terraform, begin the source with registry.terraform.io/.",
    ];
    return new TfmuxError("not-found", sentences.filter(Boolean).join(" "));
  }

  /** Takes the package from OpenTofu's own plugin cache, which saves a download, if it matches a hash in the lock. */
  async function fromPluginCache(build: Build, locked: readonly string[]): Promise<Offer | undefined> {
    const dir =
      env.TF_PLUGIN_CACHE_DIR ||
      config.pluginCacheDir?.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, a, b) => env[a ?? b] ?? "");
    const offer = dir ? await createFilesystemMirror(dir).offer(build) : undefined;
    return offer && overlap(await identify(offer), locked) ? offer : undefined;
  }

  async function firstOffer(build: Build): Promise<Offer | undefined> {
    for (const source of await sourcesOf(build.address)) {
      const offer = await source.offer(build);
      if (offer) return offer;
    }
    return undefined;
  }

  function cachedVersions(address: string): string[] {
    return cachedNames(providerDir(cache, address)).filter((version) =>
      cachedNames(buildDir(cache, { address, version, platform: platformName() })).some(
        (name) => !name.startsWith("."),
      ),
    );
  }

  return {
    async newest(address, constraint) {
      const lists = await Promise.all((await sourcesOf(address)).map((source) => source.versions(address)));
      const versions = newestFirst([...lists.flat(), ...(offline ? cachedVersions(address) : [])]);
      const constraints = parseConstraints(constraint);
      const version = versions.find((candidate) => allows(constraints, candidate));
      if (version) return version;
      if (versions.length === 0) throw await notFound(`There is no provider ${address}.`, address);
      const wanted = constraint
        ? `meets "${constraint}"`
        : "is stable, and a pre-release must be named exactly";
      throw await notFound(
        `No version of ${address} ${wanted}; the newest are ${versions.slice(0, 5).join(", ")}.`,
        address,
      );
    },
    async install(build, locked) {
      try {
        const offer = (locked && (await fromPluginCache(build, locked))) ?? (await firstOffer(build));
        if (offer) {
          const installed = await store({ build, offer, locked }, context, http);
          // The lock must not depend on which source happened to fill the cache first.
          const own = installed.matches.filter(
            (hash) => offer.location.kind !== "dir" && hash.startsWith("zh:"),
          );
          return { ...installed, lockable: mergeHashes([installed.h1], own, offer.published) };
        }
        const cached = offline ? await findInstalled(cache, build, locked) : undefined;
        if (cached) return cached;
        throw await notFound(`There is no package of ${describeBuild(build)}.`, build.address);
      } catch (error) {
        if (!(error instanceof Error && "syscall" in error)) throw error;
        throw new TfmuxError(
          "install",
          `Cannot install ${describeBuild(build)}: ${error.message}. XDG_CACHE_HOME moves the cache.`,
          { cause: error },
        );
      }
    },
    close: http.close,
  };
}

/** With no `provider_installation` block, a provider that lies in a conventional folder is never downloaded. */
async function impliedMethods(address: string, env: NodeJS.ProcessEnv): Promise<InstallMethod[]> {
  const all = { include: [], exclude: [] };
  const local: InstallMethod[] = [];
  for (const path of [resolve(join("terraform.d", "plugins")), ...configPaths(env).pluginDirs].filter(
    existsSync,
  )) {
    // A pin or a build of tfmux stands there for the very releases that are looked for.
    if ((await createFilesystemMirror(path).versions(address)).some((version) => !version.includes("-tfmux")))
      local.push({ kind: "filesystem_mirror", path, ...all });
  }
  return local.length > 0 ? local : [{ kind: "direct", ...all }];
}
