/** The real Pulumi engine and the installed plugin, with the simulated releases as TypeScript providers of a manifest. */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Folder } from "../../src/testing/files.js";
import { pulumiProject, type TestProject } from "../../test/support/index.js";
import {
  argumentsOf,
  type Engine,
  type EngineKind,
  layersOf,
  type Routes,
  releasesOf,
  rulesOf,
  usesSource,
} from "./engine.js";
import { ADDRESS } from "./in-process.js";
import { type History, REPAIRED, SOURCE, type TypeName } from "./releases.js";
import { noObjects, type Remote, remoteInFile } from "./remote.js";
import type { Setup } from "./scenario.js";
import { SOURCE_TOKEN, tokenOf } from "./static-package.js";

/** Writes a module for each release, and the file that is their remote side. */
function stage(folder: Folder, history: History): Remote {
  const file = folder.write("remote.json", noObjects());
  for (const name of ["provider", "releases", "remote"])
    folder.write(
      `sim/${name}.ts`,
      readFileSync(fileURLToPath(new URL(`${name}.ts`, import.meta.url)), "utf8"),
    );
  for (let release = 0; release <= REPAIRED; release++) {
    folder.write(
      `sim/r${release}.ts`,
      `import { stringType, unknown } from "tfmux";
       import { simProvider } from "./provider.js";
       import { remoteInFile } from "./remote.js";
       const remote = remoteInFile(${JSON.stringify(file)});
       export default simProvider({ stringType, unknown }, ${JSON.stringify(history)}, ${release}, remote);`,
    );
  }
  return remoteInFile(file);
}

/** Calls `adopt` with each manifest that differs from the one before. Each has the next minor version. */
function manifests(
  setup: Setup,
  adopt: (manifest: { version: string }) => Promise<unknown>,
): (routes: Routes) => Promise<void> {
  let [last, count] = ["", 0];
  return async (routes) => {
    if (last === JSON.stringify(routes)) return;
    last = JSON.stringify(routes);
    // Files have no versions to order them by, so the first key is the main one.
    const releases = releasesOf(routes, setup).toReversed();
    const { config, alias } = layersOf(setup);
    const providers = releases.map((release, at) => [
      `r${release}`,
      { import: `./sim/r${release}.ts`, address: ADDRESS, module: "index", ...(at === 0 && { config }) },
    ]);
    const aliases = alias && { sandbox: { config: { [`r${releases[0]}`]: alias } } };
    const manifest = {
      name: "sim",
      version: `1.${count++}.0`,
      providers: Object.fromEntries(providers),
      aliases,
    };
    await adopt({ ...manifest, ...rulesOf(routes) });
  };
}

interface Package {
  /** Brings the project's package into line with the routes. The program is written by then. */
  adopt(routes: Routes): Promise<void>;
  /** The options that each resource needs for that. */
  optionsFor?(routes: Routes, type: TypeName): { version: string; deleteBeforeReplace?: boolean };
}

export function pulumiEngine(project: TestProject, remote: Remote, { adopt, optionsFor }: Package): Engine {
  return {
    remote,
    async forget(name) {
      const urn = project.state().resources.find((resource) => resource.urn.endsWith(`::${name}`))?.urn;
      if (!urn) return;
      // `state delete` refuses a resource that others depend on, or that is there twice.
      const stack = JSON.parse(await project.exportStack());
      const others = stack.deployment.resources.filter((one: { urn: string }) => one.urn !== urn);
      stack.deployment.resources = JSON.parse(JSON.stringify(others), (_, value) =>
        Array.isArray(value) ? value.filter((item) => item !== urn) : value,
      );
      await project.importStack(stack);
    },
    async run({ run, refresh, target, replace }, routes, program) {
      const resources = Object.entries(program).map(([name, { type, ignore }]) => [
        name,
        {
          type: tokenOf(type),
          properties: argumentsOf(name, program, ({ to, output }) => `${to}.${output}`),
          options: { ...optionsFor?.(routes, type), ignoreChanges: ignore ? [ignore] : [] },
        },
      ]);
      const { version } = optionsFor?.(routes, "sim_a") ?? {};
      const variables = {
        [SOURCE]: {
          "fn::invoke": { function: SOURCE_TOKEN, arguments: {}, ...(version && { options: { version } }) },
        },
      };
      project.setProgram({
        resources: Object.fromEntries(resources),
        ...(usesSource(program) && { variables }),
      });
      await adopt(routes);
      const urn = (name: string): string => `urn:pulumi:test::test::${tokenOf(program[name]?.type)}::${name}`;
      const args = [
        ...(run === "preview" ? [] : ["--parallel=1"]),
        ...(refresh ? ["--refresh"] : []),
        ...(target ? ["--target", urn(target)] : []),
        ...(replace ? ["--replace", urn(replace)] : []),
      ];
      return project[run === "import" ? "up" : run]({ args, allowFailure: true });
    },
  };
}

/** The stack's configuration for a setup. */
export function settingsOf(setup: Setup): Record<string, string> {
  const { account, tfmux_alias: alias } = layersOf(setup).program ?? {};
  return { ...(account && { "sim:account": account }), ...(alias && { "sim:tfmuxAlias": alias }) };
}

export const realPulumi: EngineKind = {
  family: "pulumi",
  async start(history, setup) {
    const project = await pulumiProject();
    project.setConfig(settingsOf(setup));
    return pulumiEngine(project, stage(project, history), {
      adopt: manifests(setup, (manifest) => project.useManifest(manifest)),
    });
  },
};
