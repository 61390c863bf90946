/** Repositories and Pulumi projects on test/providers/estate, whose log of writes says what an upgrade really did. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import type { CommandOptions, Env } from "../../src/testing/command.js";
import { addToMirror, type Folder } from "../../src/testing/files.js";
import { pulumiProject, runCommand, sharedEnv, tempFolder, tfmux, tools } from "./index.js";
import { LONG } from "./long.js";
import { runDir } from "./run-dir.js";

export async function mirrorEstate(): Promise<void> {
  for (const release of [1, 2] as const) {
    const binary = await tools.testProvider("estate", release);
    for (const host of ["registry.opentofu.org", "registry.terraform.io"])
      addToMirror(join(runDir(), "mirror"), `${host}/hashicorp/estate`, `${release}.0.0`, binary);
  }
}

export const requiring = (version: string, name = "estate"): string =>
  `terraform {\n  required_providers {\n    ${name} = {\n      source  = "hashicorp/${name}"\n      version = "${version}"\n    }\n  }\n}\n`;

/** A resource block that is named as its object is. */
export const resource = (type: string, name: string, ...lines: string[]): string =>
  `resource "estate_${type}" "${name}" {\n${[`name = "${name}"`, ...lines].map((line) => `  ${line}\n`).join("")}}\n`;

/** The provider's writes since the last call, sorted. */
export function takeWrites(remote: Folder): string[] {
  const lines = existsSync(remote.path("writes.log")) ? remote.read("writes.log").split("\n") : [];
  remote.write("writes.log", "");
  return lines.filter(Boolean).sort();
}

/** Every file below a folder, with its content. */
export function snapshot(dir: string): Record<string, string> {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => !path.includes("/.git/"));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, "latin1")]));
}

export const git = (cwd: string, ...args: string[]) =>
  runCommand("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd });

/** Commits everything in a folder but states and what engines download. */
export async function commit(folder: Folder): Promise<void> {
  folder.write(".gitignore", ".terraform\n*.tfstate*\n.state\n.terragrunt-cache\n");
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Change"],
  ])
    await git(folder.dir, ...args);
}

/** A folder for roots, with these files. */
export async function repository(
  files: Record<string, string | object>,
  engine: "tofu" | "terraform" = "tofu",
) {
  await mirrorEstate();
  const [folder, remote, executable] = [tempFolder(), tempFolder(), await tools[engine]()];
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  const env: Env = {
    ...sharedEnv(),
    PATH: [dirname(executable), process.env.PATH].join(delimiter),
    ESTATE_DIR: remote.dir,
    CHECKPOINT_DISABLE: "1",
    TF_INPUT: "0",
    // Making certificates for each start of a provider is slow. The long run keeps them.
    TF_DISABLE_PLUGIN_TLS: LONG ? undefined : "1",
    TF_PLUGIN_CACHE_DIR: undefined,
  };
  const inRoot = (root: string, args: readonly string[], more: CommandOptions = {}) =>
    runCommand(executable, args, { cwd: folder.path(root), ...more, env: { ...env, ...more.env } });
  const run = (args: readonly string[], more: CommandOptions = {}) =>
    tfmux(args, { cwd: folder.dir, allowFailure: true, ...more, env: { ...env, ...more.env } });
  return {
    ...folder,
    env,
    remote,
    engine: inRoot,
    tfmux: run,
    /** Runs `tfmux upgrade --json`. */
    async upgrade(args: readonly string[], more: CommandOptions = {}) {
      const result = await run(["upgrade", ...args, "--json"], more);
      return { ...result, report: result.stdout ? JSON.parse(result.stdout) : undefined };
    },
    /** A plain `init` and `apply`. Gives the provider's writes. */
    async deploy(root = ".", args: readonly string[] = [], more: CommandOptions = {}): Promise<string[]> {
      await inRoot(root, ["init", "-no-color"], more);
      await inRoot(root, ["apply", "-auto-approve", "-no-color", ...args], more);
      return takeWrites(remote);
    },
  };
}

export const ESTATE_MANIFEST =
  "name: estate\nversion: 1.0.0\nproviders:\n  estate: { source: hashicorp/estate, version: 1.0.0 }\n";

/** A Pulumi project whose package `estate` is on the first release. */
export async function estateProject(program: object) {
  await mirrorEstate();
  const remote = tempFolder();
  const project = await pulumiProject({
    manifest: ESTATE_MANIFEST,
    program,
    env: { ESTATE_DIR: remote.dir },
  });
  return {
    ...project,
    remote,
    async upgrade(args: readonly string[], more: CommandOptions = {}) {
      const result = await project.tfmux(["upgrade", ...args, "--json"], { allowFailure: true, ...more });
      return { ...result, report: result.stdout ? JSON.parse(result.stdout) : undefined };
    },
  };
}
