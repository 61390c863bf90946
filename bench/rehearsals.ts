import { cpSync } from "node:fs";
import { dirname } from "node:path";
import type { CommandOptions } from "../src/testing/command.js";
import { repository, requiring, resource } from "../test/support/estate.js";
import {
  mirrorProvider,
  pulumiProject,
  rootEnv,
  terraformProject,
  tfmux,
  tools,
} from "../test/support/index.js";
import { compare, measureCommand, type Result, type Sample, type Scenario } from "./measure.js";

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

/** A root on one release, which is applied unless it is given a state. */
async function rootOn(version: string, state?: string): ReturnType<typeof terraformProject> {
  const project = await terraformProject("tofu");
  const source = "registry.opentofu.org/hashicorp/random";
  await project.useProviders({ random: { source, version, path: await tools.provider("random", version) } });
  project.setConfig({ resource: { random_string: { r: { count: 1000, length: 8 } } } });
  if (state) project.write("terraform.tfstate", state);
  else await project.apply();
  return project;
}

const PLAN = ["plan", "-detailed-exitcode"];

export const rehearseRoot: Scenario = async (runs) => {
  await Promise.all([mirrorProvider("random", "3.1.0"), mirrorProvider("random", "3.9.0")]);
  const project = await rootOn("3.1.0");
  const work = "Rehearsal of a plain root of 1,000 random_string";
  const rehearsal = once((options) =>
    tfmux(REHEARSE, { ...options, cwd: project.dir, env: rootEnv(project) }),
  );
  const planOf = (root: typeof project): (() => Promise<Sample[]>) =>
    once((options) => root.run(PLAN, options));
  // The floor is the plan that a user would run after raising the version by hand.
  const raised = await rootOn("3.9.0", project.read("terraform.tfstate"));
  return [
    ...(await compare([{ work, against: "its plan on 3.1.0", time: 2 }], runs, rehearsal, planOf(project))),
    ...(await compare([{ work, against: "its plan on 3.9.0", time: 2 }], runs, rehearsal, planOf(raised))),
  ];
};

/** Rehearses the same kind of repository at two sizes, the second ten times the first. */
async function growth(
  work: string,
  size: number,
  files: (size: number) => Record<string, string>,
  status: number,
  runs: number,
): Promise<Result[]> {
  async function rehearsal(amount: number): Promise<() => Promise<Sample[]>> {
    const all = files(amount);
    const repo = await repository(all);
    const [first = "", ...others] = Object.keys(all).map(dirname);
    await repo.deploy(first);
    for (const root of others) cpSync(repo.path(first), repo.path(root), { recursive: true });
    return once(async (options) => {
      const { code, output } = await repo.tfmux(
        ["upgrade", "estate@2", "--dry-run", "--no-edit", "--no-pin"],
        options,
      );
      if (code !== status) throw new Error(output);
    });
  }
  const row = {
    work: `Rehearsal of ${(size * 10).toLocaleString("en")} ${work}`,
    against: `${size} of them`,
    time: 10,
    memory: 10,
  };
  return compare([row], runs, await rehearsal(size * 10), await rehearsal(size));
}

const times = (count: number, block: (index: number) => string): string =>
  requiring("~> 1.0") + Array.from({ length: count }, (_, index) => block(index)).join("");

export const rehearseGrowth: Scenario = async (runs) => {
  const plain = (index: number): string => resource("plain", `r${index}`);
  const pair = (index: number): string =>
    resource("respelled", `s${index}`) +
    resource("plain", `r${index}`, `key = estate_respelled.s${index}.ref`);
  const roots = (count: number): Record<string, string> =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`r${index}/main.tf`, times(10, plain)]));
  return [
    ...(await growth("roots", 5, roots, 0, runs)),
    ...(await growth("blocks in one file", 400, (count) => ({ "main.tf": times(count, plain) }), 0, runs)),
    ...(await growth(
      "changed outputs with a dependent each",
      100,
      (count) => ({ "main.tf": times(count, pair) }),
      2,
      runs,
    )),
  ];
};
