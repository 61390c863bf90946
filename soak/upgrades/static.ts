/** The real Pulumi engine, with the simulated releases as a static package that tfmux is attached to. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pulumiProject, type TestProject } from "../../test/support/index.js";
import { type Engine, type EngineKind, type Routes, releasesOf } from "./engine.js";
import { pulumiEngine, tokenOf } from "./real-pulumi.js";
import { type History, REPAIRED, TYPES } from "./releases.js";
import { remoteInMemory } from "./remote.js";
import { serveRelease } from "./static-plugin.js";

export const versionOf = (release: number): string => `${release + 1}.0.0`;

/** The SDK of a program whose types are on different releases. It has the properties of all. */
const WIDE_SDK = REPAIRED + 1;

/** Ends the servers of the last project. A worker plays one sequence at a time. */
let lastServers: AbortController | undefined;

/**
 * A project with every release of the package `sim` installed. This process serves the releases, and each plugin is a
 * script that prints its release's port, which saves a start of Node for each.
 */
export async function simProject(
  history: History,
): Promise<{ project: TestProject; remote: Engine["remote"] }> {
  const project = await pulumiProject({ home: "empty" });
  const remote = remoteInMemory();
  lastServers?.abort();
  lastServers = new AbortController();
  for (let release = 0; release <= WIDE_SDK; release++) {
    const port = await serveRelease(history, remote, release, lastServers.signal);
    const path = join(
      String(project.env.PULUMI_HOME),
      `plugins/resource-sim-v${versionOf(release)}/pulumi-resource-sim`,
    );
    mkdirSync(dirname(path), { recursive: true });
    // Ports are used again, so the folder is what tells this plugin's file from that of another history.
    writeFileSync(path, `#!/bin/sh\n# ${project.dir}\necho ${port}\nexec sleep 120\n`, { mode: 0o755 });
  }
  return { project, remote };
}

/** While both types are on one release the SDK is that release's, and otherwise both are pinned. */
function sdkOf(routes: Routes): number {
  const [only, other] = releasesOf(routes);
  return other === undefined ? (only ?? 0) : WIDE_SDK;
}

function manifestOf(routes: Routes): object {
  const pinned = sdkOf(routes) === WIDE_SDK ? releasesOf(routes) : [];
  const providers = pinned.map((release) => [`r${release}`, { plugin: "sim", version: versionOf(release) }]);
  const rules = TYPES.map((type) => {
    const { release, settings } = routes[type];
    const allowed = settings.filter((key) => key !== "renamed").map((key) => [key, "allow"]);
    return [
      tokenOf(type),
      { provider: pinned.length > 0 ? `r${release}` : "sdk", ...Object.fromEntries(allowed) },
    ];
  });
  return {
    name: "sim",
    version: "1.0.0",
    providers: { sdk: { plugin: "sim" }, ...Object.fromEntries(providers) },
    resources: Object.fromEntries(rules),
  };
}

export const staticPulumi: EngineKind = {
  family: "static",
  async start(history) {
    const { project, remote } = await simProject(history);
    let attached: number | undefined;
    return pulumiEngine(project, remote, {
      // A plain plugin's Diff says to delete first, but `--replace` makes no Diff.
      optionsFor: (routes, type) => ({
        version: versionOf(sdkOf(routes)),
        deleteBeforeReplace: history[type].fixedName,
      }),
      async adopt(routes) {
        project.write("tfmux.yaml", manifestOf(routes));
        if (attached !== sdkOf(routes)) await project.tfmux(["attach"]);
        attached = sdkOf(routes);
      },
    });
  },
};
