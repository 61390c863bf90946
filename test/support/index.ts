/** What end-to-end tests start from: the drivers of `tfmux/testing`, bound to the real tools and a fresh build. */
import { mkdtempSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type CommandOptions, type CommandResult, type Env, runCommand } from "../../src/testing/command.js";
import { addToMirror, createFolder, type Folder, GO_PLATFORM, link } from "../../src/testing/files.js";
import { createPulumiProject, type PulumiProject } from "../../src/testing/pulumi-project.js";
import { createTerraformProject, type TerraformProject } from "../../src/testing/terraform-project.js";
import { once } from "../../tools/cache.js";
import * as tools from "../../tools/index.js";
import { runDir } from "./run-dir.js";

export { runCommand, tools };

/** A new, empty folder, removed when the run ends. */
export function tempFolder(): Folder {
  return createFolder(mkdtempSync(join(runDir(), "t-")));
}

/** Makes a provider installable as `{source: "hashicorp/NAME", version}` for the rest of the run. */
export async function mirrorProvider(name: string, version: string, path?: string): Promise<void> {
  const binary = path ?? (await tools.provider(name, version));
  addToMirror(join(runDir(), "mirror"), `registry.opentofu.org/hashicorp/${name}`, version, binary);
}

/** What every command of this run shares: a warm tfmux cache, a plugin folder, and a mirror in place of registries. */
export function sharedEnv(): Env {
  return {
    TF_CLI_CONFIG_FILE: join(runDir(), "cli.tfrc"),
    XDG_CACHE_HOME: join(runDir(), "cache"),
    PULUMI_HOME: join(runDir(), "pulumi"),
    // Costs every Node process a tenth of a second.
    NODE_EXTRA_CA_CERTS: undefined,
  };
}

/** The path of `cli.cjs`, built from the sources once per run. The plugin bundles lie beside it. */
export function builtCli(): Promise<string> {
  return once(join(runDir(), "dist"), async (outDir) => {
    const { build } = await import("../../scripts/build.js");
    await build({ outDir });
    return join(outDir, "cli.cjs");
  });
}

/** Runs the `tfmux` command. */
export async function tfmux(args: readonly string[], options: CommandOptions = {}): Promise<CommandResult> {
  const env = { ...sharedEnv(), ...options.env };
  return runCommand(process.execPath, [await builtCli(), ...args], { ...options, env });
}

/** The run's `PULUMI_HOME`, with the tfmux plugin installed. */
export function pulumiHome(): Promise<string> {
  return once(join(runDir(), "pulumi"), async (dir) => {
    await tfmux(["plugin", "install"]);
    return dir;
  });
}

/** A Pulumi project, and the ways to give it a package that need this repository's tools. */
export interface TestProject extends PulumiProject {
  /** Runs the `tfmux` command in the project. */
  tfmux(args: readonly string[], options?: CommandOptions): Promise<CommandResult>;
  /** Installs the peer and puts a provider in its cache. Returns the source to give `pulumi package add`. */
  stagePeer(name: string, version: string, path?: string): Promise<string>;
  /** Adds a provider through the peer, as the package `name`. `path` defaults to the released provider. */
  usePeer(name: string, version: string, path?: string): Promise<CommandResult>;
}

interface TestProjectOptions {
  /** Added with `pulumi package add` at once. */
  manifest?: string | object;
  program?: string | object;
  /** Written before the manifest is added. */
  files?: Record<string, string | object>;
  env?: Env;
  /** Another `pulumi` executable. */
  pulumi?: string;
  /** `shared` (default) is the run's plugin folder with tfmux installed; `empty` is a new one without it. */
  home?: "shared" | "empty";
}

/** A new Pulumi project on a file backend. */
export async function pulumiProject(options: TestProjectOptions = {}): Promise<TestProject> {
  const home = options.home === "empty" ? tempFolder().dir : await pulumiHome();
  const project = createPulumiProject({
    dir: tempFolder().dir,
    pulumi: options.pulumi ?? (await tools.pulumi()),
    yamlHost: await tools.yamlHost(),
    home,
    env: { ...sharedEnv(), PULUMI_HOME: home, ...options.env },
  });
  for (const [name, content] of Object.entries(options.files ?? {})) project.write(name, content);
  if (options.manifest) await project.useManifest(options.manifest);
  if (options.program) project.setProgram(options.program);

  const peerCache = project.path(".peer");
  project.env.PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR = peerCache;
  const extended: TestProject = {
    ...project,
    tfmux: (args, more = {}) =>
      tfmux(args, { cwd: project.dir, ...more, env: { ...project.env, ...more.env } }),
    async stagePeer(name, version, path) {
      await once(join(home, "peer"), async () => {
        const plugin = join(home, "plugins", `resource-terraform-provider-v${tools.PEER_VERSION}`);
        link(await tools.peer(), join(plugin, "pulumi-resource-terraform-provider"));
        return plugin;
      });
      const cached = join(peerCache, "registry.opentofu.org/hashicorp", name, version, GO_PLATFORM);
      link(
        path ?? (await tools.provider(name, version)),
        join(cached, `terraform-provider-${name}_v${version}`),
      );
      return `terraform-provider@${tools.PEER_VERSION}`;
    },
    async usePeer(name, version, path) {
      return project.pulumi([
        "package",
        "add",
        await extended.stagePeer(name, version, path),
        `hashicorp/${name}`,
        version,
      ]);
    },
  };
  return extended;
}

const engineFolders = new Set<string>();

/** A new OpenTofu or Terraform project. */
export async function terraformProject(
  engine: "tofu" | "terraform",
  env: Env = {},
): Promise<TerraformProject> {
  const executable = await (engine === "tofu" ? tools.tofu() : tools.terraform());
  engineFolders.add(dirname(executable));
  return createTerraformProject({ dir: tempFolder().dir, executable, env: { ...sharedEnv(), ...env } });
}

/** The variables under which `tfmux` finds a root's engine, and both the root's mirror and the run's. */
export function rootEnv(project: TerraformProject): Env {
  const mirrors = [project.mirror, join(runDir(), "mirror")].map(
    (path) => `filesystem_mirror { path = ${JSON.stringify(path)} }`,
  );
  return {
    PATH: [...engineFolders, process.env.PATH].join(delimiter),
    TF_CLI_CONFIG_FILE: project.write("cli.tfrc", `provider_installation {\n${mirrors.join("\n")}\n}\n`),
    CHECKPOINT_DISABLE: "1",
  };
}
