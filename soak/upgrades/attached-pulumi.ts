/**
 * The real Pulumi engine, attached to a plugin that this process serves (`PULUMI_DEBUG_PROVIDERS`). That saves a
 * `package add` for each manifest, and several starts of Node for each command. Each connection gets a new plugin, so
 * tfmux remembers no more than separate processes would.
 */
import { rmSync } from "node:fs";
import { VERSION } from "../../src/base/index.js";
import { generateSchema } from "../../src/pulumi/package/schema.js";
import { createPlugin } from "../../src/pulumi/plugin.js";
import { createService } from "../../src/pulumi/service.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { servePerConnection, unary } from "../../src/wire/index.js";
import { pulumiProject } from "../../test/support/index.js";
import type { EngineKind, Routes } from "./engine.js";
import { openMuxer, packageOf } from "./in-process.js";
import { pulumiEngine, settingsOf } from "./real-pulumi.js";
import { remoteInMemory } from "./remote.js";

export const attachedPulumi: EngineKind = {
  family: "pulumi",
  async start(history, setup) {
    const project = await pulumiProject();
    const remote = remoteInMemory();
    project.setConfig(settingsOf(setup));

    /** A plugin whose parameter is the routes, in place of a manifest's definition. */
    function openPlugin() {
      const plugin = createPlugin(false);
      const parameterize = unary(rpc.parameterize, async ({ value }) => {
        const { name = "", version = "", value: parameter = new Uint8Array() } = value ?? {};
        const routes: Routes = JSON.parse(Buffer.from(parameter).toString());
        const pkg = { ...packageOf(await openMuxer(history, setup, remote, routes)), version, parameter };
        await plugin.adopt({ ...pkg, schema: async () => JSON.stringify(generateSchema(pkg, {})) });
        return { name, version };
      });
      const others = createService(plugin).handlers.filter(
        ({ method }) => method.path !== parameterize.method.path,
      );
      return { handlers: [parameterize, ...others], close: plugin.close };
    }

    let [parameter, count] = ["", 0];
    const engine = pulumiEngine(project, remote, {
      /** Writes what `pulumi package add` would. Each change of the routes has the next minor version. */
      async adopt(routes) {
        const value = btoa(JSON.stringify(routes));
        if (value === parameter) return;
        parameter = value;
        rmSync(project.path("sdks"), { recursive: true, force: true });
        const version = `1.${count++}.0`;
        project.write(`sdks/sim/sim-${version}.yaml`, {
          packageDeclarationVersion: 1,
          name: "tfmux",
          version: VERSION,
          parameterization: { name: "sim", version, value },
        });
      },
    });
    return {
      ...engine,
      async run(...command) {
        const { address, close } = await servePerConnection(openPlugin);
        project.env.PULUMI_DEBUG_PROVIDERS = `tfmux:${"port" in address ? address.port : 0}`;
        return engine.run(...command).finally(close);
      },
    };
  },
};
