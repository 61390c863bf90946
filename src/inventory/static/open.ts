/** Opens a static package's releases for a command. No engine runs, and the plugins' output is not shown. */
import type { StaticPackage } from "../../assembly/index.js";
import { TfmuxError } from "../../base/index.js";
import { outputOf } from "../../base/run.js";
import { refuse } from "../../muxer/index.js";
import { reveal } from "../../pulumi/values/index.js";
import {
  createReleases,
  createRoutes,
  defaultRelease,
  fetchPlugin,
  KEYS,
  newestFirst,
  type Releases,
  type Routes,
} from "../../static/index.js";
import { Engine } from "../../wire/generated/pulumi_engine.js";
import { serveGrpc, unary } from "../../wire/index.js";
import type { StackResource } from "../state/stack.js";
import { projectOf } from "../state-sources.js";

/**
 * Calls `use` with a package's releases, and stops them afterwards. A plugin needs an engine's address, so it
 * gets that of a stub that discards its logs. `project` is the Pulumi project's folder, whose SDKs say where
 * a missing release can be downloaded.
 */
export async function withReleases<T>(
  pkg: Pick<StaticPackage, "name" | "providers">,
  use: (releases: Releases) => Promise<T>,
  project?: string,
): Promise<T> {
  const engine = await serveGrpc({
    handlers: [unary(Engine.log, () => ({}))],
    listen: { host: "127.0.0.1", port: 0 },
  });
  const args = [`127.0.0.1:${"port" in engine.address && engine.address.port}`];
  const releases = createReleases(pkg, { args, shown: false, project });
  try {
    return await use(releases);
  } finally {
    await Promise.all((await releases.started()).map((plugin) => plugin.close()));
    engine.close();
  }
}

/** The routes under each of these SDK releases. */
export function routesFor(
  pkg: StaticPackage,
  sdks: readonly string[],
  manifest: string,
): Promise<Map<string, Routes>> {
  const open = async ({ schema }: Releases) =>
    new Map(await Promise.all(sdks.map(async (sdk) => [sdk, await createRoutes(pkg, sdk, schema)] as const)));
  return withReleases(pkg, open, projectOf(manifest));
}

/**
 * The routes under the program's newest SDK. Throws if a rule is wrong under every SDK that the program has.
 */
export async function checkedRoutes(
  pkg: StaticPackage,
  manifest: string,
): Promise<{ routes: Routes; sdks: string[] }> {
  const sdks = await sdkReleases(manifest, pkg.name);
  const all = [...(await routesFor(pkg, sdks, manifest)).values()];
  const [first = [], ...others] = all.map((routes) => routes.problems());
  refuse(
    first.filter(({ at }) => others.every((problems) => problems.some((one) => one.at.join() === at.join()))),
    pkg.locate,
  );
  return { routes: all[0] as Routes, sdks };
}

export function requireProject(manifest: string): string {
  const project = projectOf(manifest);
  if (project) return project;
  throw new TfmuxError(
    "usage",
    "There is no Pulumi.yaml here. Run this in the project. An inline Automation API program needs one too: " +
      "give it a `workDir` that has a Pulumi.yaml, since the engine finds tfmux and its pins only through that file.",
  );
}

interface About {
  readonly plugins?:
    | readonly { readonly name: string; readonly kind: string; readonly version: string | null }[]
    | null;
  readonly errors?: readonly string[] | null;
}

/** The releases that the project's SDKs ask the engine for, newest first. They need not be installed. */
export async function askedReleases(project: string, name: string): Promise<string[]> {
  const about: About = JSON.parse(
    String(await outputOf("pulumi", ["about", "--json", "--non-interactive"], { cwd: project })),
  );
  if (!about.plugins) {
    const reason = about.errors?.find((error) => /plugin|project/.test(error)) ?? "it lists no plugins";
    throw new TfmuxError(
      "usage",
      `Pulumi cannot tell which release of ${name} the program asks for: ${reason}\nCorrect that, or run \`pulumi install\`.`,
    );
  }
  return newestFirst(
    about.plugins.flatMap((one) => (one.name === name && one.kind === "resource" && one.version) || []),
  );
}

/**
 * The releases of the program's SDKs. If its language lists none, these are the releases that it was
 * `deployed` with, or else the one that the engine starts by default.
 */
export async function sdkReleases(
  manifest: string,
  name: string,
  deployed?: () => Promise<string[]>,
): Promise<string[]> {
  const project = projectOf(manifest);
  const asked = project ? await askedReleases(project, name) : [];
  const named = asked.length > 0 ? asked : ((await deployed?.()) ?? []);
  if (named.length > 0) return named;
  if (!defaultRelease(name)) await fetchPlugin(name);
  return [defaultRelease(name) ?? ""];
}

/**
 * The release that last checked a resource. It is in the resource's mark, or else in its provider's settings.
 */
export function releaseIn({ open, provider }: StackResource): string | undefined {
  const noted = reveal(open().inputs.get(KEYS.release) ?? provider.config().get(KEYS.firstRelease));
  return typeof noted === "string" ? noted : provider.version;
}

/** The text of a manifest with no pin, for a package that has no manifest yet. */
export const plainManifest = (name: string): string =>
  `name: ${name}\nversion: 1.0.0\nproviders:\n  sdk: { plugin: ${name} } # whichever release the program's SDK asks for\n`;
