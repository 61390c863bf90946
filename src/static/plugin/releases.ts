/** The releases of a package that one process uses. Each is found, described and started when it is first needed. */
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StaticPackage } from "../../assembly/index.js";
import { cacheDir, readEntry, sha256, writeEntry } from "../../base/index.js";
import { describe } from "./description.js";
import { ensurePlugin } from "./install.js";
import { type Callable, type Running, startRelease } from "./process.js";
import { type StaticSchema, staticSchema } from "./schema.js";

export interface Releases {
  running(version: string): Promise<Callable>;
  schema(version: string): Promise<StaticSchema>;
  /** The folder of the release's executable. */
  folder(version: string): Promise<string>;
  /** What an earlier process cached with `remember`, unless the executable has changed since. */
  recall(version: string, topic: string): Promise<string | undefined>;
  remember(version: string, topic: string, text: string): Promise<void>;
  /** The releases that have been started. */
  started(): Promise<Running[]>;
}

export interface ReleasesOptions {
  /** The engine's arguments for a plugin. */
  readonly args: readonly string[];
  /** Whether the plugins' output is passed on to tfmux's own. */
  readonly shown: boolean;
  /** The Pulumi project's folder, if there is one. */
  readonly project?: string | undefined;
}

/** Memoises a function of a version. `made` holds the results so far. */
export function byVersion<T>(make: (version: string) => Promise<T>) {
  const made = new Map<string, Promise<T>>();
  const get = (version: string): Promise<T> =>
    made.get(version) ?? (made.set(version, make(version)).get(version) as Promise<T>);
  return Object.assign(get, { made });
}

export function createReleases(
  { name, providers }: Pick<StaticPackage, "name" | "providers">,
  { args, shown, project }: ReleasesOptions,
): Releases {
  const executable = byVersion((version) => {
    const entries = [...providers.filter((one) => one.version === version), ...providers];
    const server = entries.find((one) => one.pluginDownloadURL)?.pluginDownloadURL;
    const serverOf = async (other: string): Promise<string | undefined> =>
      (await schema(other)).pluginDownloadURL;
    return ensurePlugin({ name, version }, { server, project, serverOf });
  });
  const running = byVersion(async (version) =>
    startRelease({ name, version }, await executable(version), args, shown),
  );

  async function entryOf(version: string, topic: string): Promise<[file: string, key: string]> {
    const { path } = await executable(version);
    const { size, mtimeMs } = statSync(path);
    return [join(cacheDir(), "plugins", sha256(`${topic} ${path}`)), `${version} ${size} ${mtimeMs}`];
  }
  const recall: Releases["recall"] = async (version, topic) =>
    (await readEntry(...(await entryOf(version, topic))))?.toString();
  const remember: Releases["remember"] = async (version, topic, text) =>
    writeEntry(...(await entryOf(version, topic)), Buffer.from(text));

  const schema: Releases["schema"] = byVersion(async (version) => {
    let text = await recall(version, "description");
    if (text === undefined) {
      text = await describe(await running(version));
      await remember(version, "description", text);
    }
    return staticSchema(JSON.parse(text));
  });

  return {
    running,
    schema,
    recall,
    remember,
    folder: async (version) => dirname((await executable(version)).path),
    async started() {
      const results = await Promise.allSettled(running.made.values());
      return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    },
  };
}
