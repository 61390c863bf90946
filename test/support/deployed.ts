import { addToMirror } from "../../src/testing/files.js";
import type { Env } from "../../src/testing/index.js";
import { rootEnv, terraformProject, tfmux, tools } from "./index.js";

/** A root that has been applied on the first of some releases, with the commands of its engine and of its upgrade. */
export async function deployedRoot(
  name: string,
  releases: readonly string[],
  files: Record<string, string>,
  { engine = "tofu", env: more = {} }: { engine?: "tofu" | "terraform"; env?: Env } = {},
) {
  const project = await terraformProject(engine);
  const registry = engine === "tofu" ? "registry.opentofu.org" : "registry.terraform.io";
  for (const version of releases)
    addToMirror(
      project.mirror,
      `${registry}/hashicorp/${name}`,
      version,
      await tools.provider(name, version),
    );
  const env = { ...more, ...rootEnv(project) };
  const required = `${name} = { source = "hashicorp/${name}", version = "${releases[0]}" }`;
  project.write("versions.tf", `terraform {\n  required_providers {\n    ${required}\n  }\n}\n`);
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  const run = (...args: string[]) => project.run([...args, "-no-color"], { env });
  await run("init");
  await run("apply", "-auto-approve");
  const upgrade = (...args: string[]) =>
    tfmux(["upgrade", ...args], { cwd: project.dir, env, allowFailure: true });
  return { project, run, upgrade };
}
