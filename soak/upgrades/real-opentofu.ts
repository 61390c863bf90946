/**
 * The real OpenTofu engine. It attaches to providers that this process serves (`TF_REATTACH_PROVIDERS`), which saves
 * a build, an `init` and several starts of Node for each command. Each connection gets a new provider, so tfmux
 * remembers no more between a plan and its apply than separate processes would.
 */
import { existsSync } from "node:fs";
import * as lib from "../../src/cty/index.js";
import { createMuxedProvider } from "../../src/opentofu/index.js";
import { serveReattached } from "../../src/shim/index.js";
import type { Env } from "../../src/testing/command.js";
import { terraformProject } from "../../test/support/index.js";
import { argumentsOf, type EngineKind, layersOf, type Result, usesSource } from "./engine.js";
import { ADDRESS, openMuxer } from "./in-process.js";
import { simProvider } from "./provider.js";
import { REPAIRED, SOURCE } from "./releases.js";
import { checkpointOf, remoteInMemory } from "./remote.js";
import type { Command, Program } from "./scenario.js";

const STATE = "terraform.tfstate";
const COMMANDS = { up: "apply", preview: "plan", refresh: "refresh", destroy: "destroy" } as const;

const addressIn = (program: Program, name: string): string =>
  name === SOURCE ? `data.${SOURCE}.it` : `${program[name]?.type}.${name}`;

function configurationOf({ run }: Command, program: Program, settings: object): object {
  const resource: Record<string, Record<string, object>> = {};
  for (const [name, { type, ignore, createsFirst = false }] of Object.entries(program)) {
    const args = argumentsOf(name, program, ({ to, output }) => `${addressIn(program, to)}.${output}`);
    const lifecycle = {
      ignore_changes: ignore === "all" ? ignore : ignore ? [ignore] : [],
      create_before_destroy: createsFirst,
    };
    resource[type] = { ...resource[type], [name]: { ...args, lifecycle } };
  }
  if (run === "import") resource.sim_b = { ...resource.sim_b, other: { name: "other" } };
  return {
    terraform: { required_providers: { sim: { source: ADDRESS } } },
    provider: { sim: settings },
    ...(Object.keys(resource).length > 0 && { resource }),
    ...(usesSource(program) && { data: { [SOURCE]: { it: {} } } }),
  };
}

export const realOpenTofu: EngineKind = {
  family: "opentofu",
  async start(history, setup) {
    const project = await terraformProject("tofu");
    const remote = remoteInMemory();
    const stored = (name: string): string[] =>
      Object.keys(project.state().instances).filter((address) => address.endsWith(`.${name}`));

    /** Has the engine save every resource's upgraded state without a read, and leaves nothing else behind. */
    async function importAnother(env: Env): Promise<Result> {
      const account = setup.account ? "sandbox" : "prod";
      const other = { name: "other", maker: REPAIRED, account, fields: {} };
      remote(({ objects }) => Object.assign(objects, { other }));
      const { ok, output } = await project.run(["import", "sim_b.other", "other"], {
        env,
        allowFailure: true,
      });
      remote(({ objects }) => delete objects.other);
      if (ok) await project.run(["state", "rm", "sim_b.other"]);
      return { ok, output };
    }

    async function execute(
      { run, refresh, target, replace }: Command,
      program: Program,
      env: Env,
    ): Promise<Result> {
      if (run === "import") return importAnother(env);
      for (const tainted of replace ? stored(replace) : []) await project.run(["taint", tainted], { env });
      const args = [
        "-parallelism=1",
        ...(refresh === false ? ["-refresh=false"] : []),
        ...(target ? [`-target=${addressIn(program, target)}`] : []),
      ];
      const { ok, errors, warnings } = await project[COMMANDS[run]]({ args, env, allowFailure: true });
      return { ok, output: [...warnings, ...errors].join("\n") };
    }

    return {
      remote,
      checkpoint() {
        const state = existsSync(project.path(STATE)) ? project.read(STATE) : "";
        const restore = checkpointOf(remote);
        return () => {
          project.write(STATE, state);
          restore();
        };
      },
      async forget(name) {
        for (const address of stored(name)) await project.run(["state", "rm", address]);
      },
      async run(command, routes, program) {
        const layers = layersOf(setup);
        // The plain provider has no manifest, so its block has to name the account itself.
        const settings = command.isPlain ? (layers.config ?? layers.alias ?? layers.program) : layers.program;
        project.setConfig(configurationOf(command, program, settings ?? {}));
        const { entry, close } = await serveReattached(async () =>
          command.isPlain
            ? simProvider(lib, history, routes.sim_a.release, remote)
            : createMuxedProvider(await openMuxer(history, setup, remote, routes), {
                address: ADDRESS,
                checks: true,
              }),
        );
        return execute(command, program, {
          TF_REATTACH_PROVIDERS: JSON.stringify({ [ADDRESS]: entry }),
        }).finally(close);
      },
    };
  },
};
