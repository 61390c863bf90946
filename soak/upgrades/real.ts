/** The real engines, with the simulated releases as TypeScript providers of a manifest. */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Folder } from "../../src/testing/files.js";
import { pulumiProject, type TestProject, terraformProject, tfmux } from "../../test/support/index.js";
import { type Engine, type EngineKind, type Routes, releasesOf, rulesOf } from "./engine.js";
import { ADDRESS } from "./in-process.js";
import { type History, REPAIRED, type TypeName } from "./releases.js";
import { noObjects, type Remote, remoteInFile } from "./remote.js";
import type { Command, Link, Program } from "./scenario.js";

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
  adopt: (manifest: { version: string }) => Promise<unknown>,
): (routes: Routes) => Promise<void> {
  let [last, count] = ["", 0];
  return async (routes) => {
    if (last === JSON.stringify(routes)) return;
    last = JSON.stringify(routes);
    const providers = releasesOf(routes).map((release) => [
      `r${release}`,
      { import: `./sim/r${release}.ts`, address: ADDRESS, module: "index" },
    ]);
    const manifest = { name: "sim", version: `1.${count++}.0`, providers: Object.fromEntries(providers) };
    await adopt(Object.assign(manifest, { resources: rulesOf(routes) }));
  };
}

function argumentsOf(name: string, program: Program, refer: (link: Link) => string): object {
  const args = Object.entries(program[name]?.args ?? {});
  const given = args.map(([arg, value]) => [arg, typeof value === "object" ? `\${${refer(value)}}` : value]);
  return { name, ...Object.fromEntries(given) };
}

export const tokenOf = (type = ""): string => `sim:index/${type.at(-1)}:${type.at(-1)?.toUpperCase()}`;

interface Package {
  /** Brings the project's package into line with the routes. The program is written by then. */
  adopt(routes: Routes): Promise<void>;
  /** The options that each resource needs for that. */
  optionsFor?(routes: Routes, type: TypeName): object;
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
      project.setProgram({ resources: Object.fromEntries(resources) });
      await adopt(routes);
      const urn = (name: string): string => `urn:pulumi:test::test::${tokenOf(program[name]?.type)}::${name}`;
      const args = [
        ...(run === "preview" ? [] : ["--parallel=1"]),
        ...(refresh ? ["--refresh"] : []),
        ...(target ? ["--target", urn(target)] : []),
        ...(replace ? ["--replace", urn(replace)] : []),
      ];
      return project[run]({ args, allowFailure: true });
    },
  };
}

export const realPulumi: EngineKind = {
  family: "pulumi",
  async start(history) {
    const project = await pulumiProject();
    return pulumiEngine(project, stage(project, history), {
      adopt: manifests((manifest) => project.useManifest(manifest)),
    });
  },
};

export const realOpenTofu: EngineKind = {
  family: "opentofu",
  async start(history) {
    const project = await terraformProject("tofu");
    const use = manifests(async (manifest) => {
      project.write("tfmux.yaml", manifest);
      await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", ADDRESS], {
        cwd: project.dir,
      });
      await project.useProviders({ sim: { source: ADDRESS, version: manifest.version } });
    });
    const stored = (name: string): string[] =>
      Object.keys(project.state().instances).filter((address) => address.endsWith(`.${name}`));
    const COMMANDS = { up: "apply", preview: "plan", refresh: "refresh", destroy: "destroy" } as const;
    return {
      remote: stage(project, history),
      async forget(name) {
        for (const address of stored(name)) await project.run(["state", "rm", address]);
      },
      async run({ run, target, replace }: Command, routes, program) {
        const resource: Record<string, Record<string, object>> = {};
        const address = (name: string): string => `${program[name]?.type}.${name}`;
        for (const [name, { type, ignore }] of Object.entries(program)) {
          const args = argumentsOf(name, program, ({ to, output }) => `${address(to)}.${output}`);
          const lifecycle = { ignore_changes: ignore ? [ignore] : [] };
          resource[type] = { ...resource[type], [name]: { ...args, lifecycle } };
        }
        project.setConfig(Object.keys(resource).length > 0 ? { resource } : {});
        await use(routes);
        for (const tainted of replace ? stored(replace) : []) await project.run(["taint", tainted]);
        const args = ["-parallelism=1", ...(target ? [`-target=${address(target)}`] : [])];
        const { ok, errors, warnings } = await project[COMMANDS[run]]({ args, allowFailure: true });
        return { ok, output: [...warnings, ...errors].join("\n") };
      },
    };
  },
};
