import { mirrorProvider, rootEnv, terraformProject, tfmux } from "./index.js";

/** A root that has been applied on the first of some releases, with the commands of its engine and of its upgrade. */
export async function deployedRoot(name, releases, files, { engine = "tofu", env: more = {} } = {}) {
  await Promise.all(releases.map((version) => mirrorProvider(name, version)));
  const project = await terraformProject(engine);
  const env = { ...more, ...rootEnv(project) };
  const required = `${name} = { source = "registry.opentofu.org/hashicorp/${name}", version = "${releases[0]}" }`;
  project.write("versions.tf", `terraform {\n  required_providers {\n    ${required}\n  }\n}\n`);
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  const run = (...args) => project.run([...args, "-no-color"], { env });
  await run("init");
  await run("apply", "-auto-approve");
  const upgrade = (...args) => tfmux(["upgrade", ...args], { cwd: project.dir, env, allowFailure: true });
  return { project, run, upgrade };
}
