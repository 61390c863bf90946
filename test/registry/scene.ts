import { existsSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import {
  ensureInstalled,
  type LockEntry,
  platformName,
  type ResolveOptions,
  resolveReleases,
} from "../../src/install/index.js";
import { tempFolder } from "../support/index.js";
import { startRegistry, zip } from "./index.js";

export const HERE = platformName();
export const ELSEWHERE = "plan9_arm";

/** The zip of `acme/toy`, whose "binary" is a line of text. */
export function toy(version: string, platform = HERE, text = `toy ${version} ${platform}`): Promise<Buffer> {
  return zip({ [`terraform-provider-toy_v${version}`]: text, LICENSE: "free" });
}

/** A user with an empty cache, whose default registry is a loopback one that has these versions of `acme/toy`. */
export async function scene(...versions: string[]) {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const folder = tempFolder();
  const warnings: string[] = [];
  const env: NodeJS.ProcessEnv = {
    HOME: folder.dir,
    XDG_CACHE_HOME: folder.path("cache"),
    SSL_CERT_FILE: registry.caFile,
    TF_REGISTRY_DISCOVERY_RETRY: "0",
  };
  const lockFile = folder.path("tfmux.lock.json");
  const options = { env, lockFile, warn: (message: string) => void warnings.push(message) };
  const configure = (text: string) => folder.write(".tofurc", registry.asDefault + text);
  const publish = async (version: string, more?: Parameters<typeof registry.publish>[3]) =>
    registry.publish(
      "acme/toy",
      version,
      { [HERE]: await toy(version), [ELSEWHERE]: await toy(version, ELSEWHERE) },
      more,
    );
  /** Resolves providers, given as constraints on `acme/toy` by name. */
  const resolve = async (
    wanted: Record<string, string | undefined>,
    more: ResolveOptions = {},
    source = "acme/toy",
  ) => {
    const requirements = new Map(
      Object.entries(wanted).map(([name, version]) => [name, { source, version }]),
    );
    return Object.fromEntries(await resolveReleases(requirements, { ...options, ...more }));
  };
  configure("");
  for (const version of versions) await publish(version);
  return {
    registry,
    folder,
    env,
    warnings,
    options,
    configure,
    publish,
    resolve,
    /** Resolves one provider, named `toy`. */
    pin: async (version?: string, more?: ResolveOptions, source?: string) =>
      (await resolve({ toy: version }, more, source)).toy as LockEntry,
    /** The text of a pinned binary. */
    run: async (pin: LockEntry, more = {}) =>
      readFileSync(await ensureInstalled(pin, { ...options, ...more }), "utf8"),
    lock: () => (existsSync(lockFile) ? folder.read("tfmux.lock.json") : undefined),
    emptyCache() {
      env.XDG_CACHE_HOME = tempFolder().dir;
    },
  };
}
