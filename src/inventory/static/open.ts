/** A static package's releases, for a command: with no engine, and none of their output. */
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { StaticPackage } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { run } from "../../base/run.js";
import { reveal } from "../../pulumi/values/index.js";
import {
  createReleases,
  createRoutes,
  fetchPlugin,
  installedReleases,
  MARK,
  newestFirst,
  type Releases,
  type Routes,
} from "../../static/index.js";
import { Engine } from "../../wire/generated/pulumi_engine.js";
import { serveGrpc, unary } from "../../wire/index.js";
import type { StackResource } from "../state/stack.js";
import { projectOf } from "../states.js";

export async function withReleases<T>(
  pkg: Pick<StaticPackage, "name" | "providers">,
  use: (releases: Releases) => Promise<T>,
): Promise<T> {
  const engine = await serveGrpc({
    handlers: [unary(Engine.log, () => ({}))],
    listen: { host: "127.0.0.1", port: 0 },
  });
  const releases = createReleases(
    pkg,
    [`127.0.0.1:${"port" in engine.address && engine.address.port}`],
    false,
  );
  try {
    return await use(releases);
  } finally {
    await Promise.all((await releases.started()).map((plugin) => plugin.close()));
    engine.close();
  }
}

export const routesFor = (pkg: StaticPackage, sdk: string): Promise<Routes> =>
  withReleases(pkg, ({ schema }) => createRoutes(pkg, sdk, schema));

export function requireProject(manifest: string): string {
  const project = projectOf(manifest);
  if (project) return project;
  throw new TfmuxError("usage", "There is no Pulumi.yaml here. Run this in the project.");
}

/** The release that the project's SDK asks for; the newest that is installed, where it names none. */
export async function sdkRelease(manifest: string, name: string): Promise<string> {
  const cwd = projectOf(manifest);
  const listed = cwd
    ? await run("pulumi", ["plugin", "ls", "--project", "--json", "--non-interactive"], { cwd })
    : undefined;
  const plugins: { name: string; kind: string; version?: string }[] = listed?.ok
    ? JSON.parse(String(listed.stdout))
    : [];
  const [asked] = newestFirst(
    plugins.flatMap((one) => (one.name === name && one.kind === "resource" && one.version) || []),
  );
  if (!asked && installedReleases(name).length === 0) await fetchPlugin(name);
  return asked ?? (installedReleases(name)[0] as string);
}

/** The release that last checked a resource: by its mark, or else its provider's. */
export function releaseIn({ open, provider }: StackResource): string | undefined {
  const mark = reveal(open().inputs.get(MARK));
  return typeof mark === "string" ? mark : provider.version;
}

/** A manifest that changes nothing, for a package that has none. */
export const plainManifest = (name: string): string =>
  `name: ${name}\nversion: 1.0.0\nproviders:\n  sdk: { plugin: ${name} } # whichever release the program's SDK asks for\n`;

export const readText = (file: string): Promise<string> => readFile(resolve(file), "utf8");
