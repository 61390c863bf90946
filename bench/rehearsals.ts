import type { CommandOptions } from "../src/testing/command.js";
import {
  mirrorProvider,
  pulumiProject,
  rootEnv,
  terraformProject,
  tfmux,
  tools,
} from "../test/support/index.js";
import { compare, measureCommand, type Sample, type Scenario } from "./measure.js";

const REHEARSE = ["upgrade", "random@3.9.0", "--dry-run"];

const once = (run: (options: CommandOptions) => Promise<unknown>) => async (): Promise<Sample[]> => [
  await measureCommand(run),
];

async function stackOf(count: number): ReturnType<typeof pulumiProject> {
  await Promise.all([mirrorProvider("random", "3.1.0"), mirrorProvider("random", "3.9.0")]);
  const resource = { type: "random:index/string:String", properties: { length: 8 } };
  const project = await pulumiProject({
    manifest: {
      name: "random",
      version: "1.0.0",
      providers: { random: { source: "hashicorp/random", version: "3.1.0" } },
    },
    program: {
      resources: Object.fromEntries(Array.from({ length: count }, (_, index) => [`r${index}`, resource])),
    },
  });
  await project.up({ env: { PULUMI_SKIP_CHECKPOINTS: "true" } });
  return project;
}

export const rehearseStack: Scenario = async (runs) => {
  const project = await stackOf(1000);
  return compare(
    [{ work: "Rehearsal of a stack of 1,000 random_string", against: "its preview", time: 2.5 }],
    runs,
    once((options) => project.tfmux(REHEARSE, options)),
    once((options) => project.pulumi(["preview", "--expect-no-changes"], options)),
  );
};

async function rootOn(version: string): ReturnType<typeof terraformProject> {
  const project = await terraformProject("tofu");
  const source = "registry.opentofu.org/hashicorp/random";
  await project.useProviders({ random: { source, version, path: await tools.provider("random", version) } });
  project.setConfig({ resource: { random_string: { r: { count: 1000, length: 8 } } } });
  await project.apply();
  return project;
}

const PLAN = ["plan", "-detailed-exitcode"];

export const rehearseRoot: Scenario = async (runs) => {
  await Promise.all([mirrorProvider("random", "3.1.0"), mirrorProvider("random", "3.9.0")]);
  const project = await rootOn("3.1.0");
  return compare(
    [{ work: "Rehearsal of a plain root of 1,000 random_string", against: "its plan", time: 2.5 }],
    runs,
    once((options) => tfmux(REHEARSE, { ...options, cwd: project.dir, env: rootEnv(project) })),
    once((options) => project.run(PLAN, options)),
  );
};

/** A rehearsal has to plan on both releases. This does that at once, with the plain providers. */
export const rehearseFloor: Scenario = async (runs) => {
  const [old, next] = [await rootOn("3.1.0"), await rootOn("3.9.0")];
  return compare(
    [{ work: "Plain plans of that root on both releases at once", against: "its plan" }],
    runs,
    once((options) => Promise.all([old.run(PLAN, options), next.run(PLAN, options)])),
    once((options) => old.run(PLAN, options)),
  );
};

export const rehearseStacks: Scenario = async (runs) => {
  const project = await stackOf(100);
  const names = Array.from({ length: 50 }, (_, index) => `s${index}`);
  for (const name of names) {
    const checkpoint = project
      .checkpoint()
      .replaceAll("test::test", `${name}::test`)
      .replace("test/test", `test/${name}`);
    project.write(`.state/.pulumi/stacks/test/${name}.json`, checkpoint);
    project.write(`Pulumi.${name}.yaml`, project.read("Pulumi.test.yaml"));
  }
  const rehearse = (stacks: string[]) =>
    once((options) => project.tfmux([...REHEARSE, ...stacks.map((name) => `--stack=${name}`)], options));
  const row = { work: "Rehearsal of 50 stacks of 100", against: "5 of them", time: 10, memory: 1.5 };
  return compare([row], runs, rehearse(names), rehearse(names.slice(0, 5)));
};
