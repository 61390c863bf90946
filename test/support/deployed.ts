import type { Env } from "../../src/testing/index.js";
import { mirrorProvider, rootEnv, terraformProject, tfmux } from "./index.js";

/** A root that has been applied on the first of some releases, with the commands of its engine and of its upgrade. */
export async function deployedRoot(
  name: string,
  releases: readonly string[],
  files: Record<string, string>,
  { engine = "tofu", env: more = {} }: { engine?: "tofu" | "terraform"; env?: Env } = {},
) {
  await Promise.all(releases.map((version) => mirrorProvider(name, version)));
  const project = await terraformProject(engine);
  const env = { ...more, ...rootEnv(project) };
  const required = `${name} = { source = "registry.opentofu.org/hashicorp/${name}", version = "${releases[0]}" }`;
  project.write("versions.tf", `terraform {\n  required_providers {\n    ${required}\n  }\n}\n`);
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  const run = (...args: string[]) => project.run([...args, "-no-color"], { env });
  await run("init");
  await run("apply", "-auto-approve");
  const upgrade = (...args: string[]) =>
    tfmux(["upgrade", ...args], { cwd: project.dir, env, allowFailure: true });
  return { project, run, upgrade };
}
