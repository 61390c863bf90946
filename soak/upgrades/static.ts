/** The real Pulumi engine, with the simulated releases as a static package that tfmux is attached to. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { serveAny } from "../../src/wire/any-server.js";
import { pulumiProject, type TestProject } from "../../test/support/index.js";
import type { Engine, EngineKind } from "./engine.js";
import { pulumiEngine } from "./real-pulumi.js";
import type { History } from "./releases.js";
import { remoteInMemory } from "./remote.js";
import { manifestOf, sdkOf, versionOf, WIDE_SDK } from "./static-package.js";
import { staticPlugin } from "./static-plugin.js";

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
    const port = await serveAny(staticPlugin(history, remote, release).call, lastServers.signal);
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
