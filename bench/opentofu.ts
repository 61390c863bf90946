import { chmodSync } from "node:fs";
import type { Env } from "../src/testing/command.js";
import { mirrorProvider, rootEnv, tempFolder, terraformProject, tfmux } from "../test/support/index.js";
import { underTerraformNames, withAws } from "./aws.js";
import { compare, measureCommand, type Sample, type Scenario } from "./measure.js";
import type { Subject } from "./plugin.js";
import { bundled, randomSubject } from "./resources.js";

/** Applies a configuration, with the plain provider or through tfmux, and returns the measuring of its plan. */
async function planner(subject: Subject, config: object, muxed: boolean): Promise<() => Promise<Sample[]>> {
  const { name, version, path } = subject;
  const env: Env = subject.env ?? {};
  const project = await terraformProject("tofu", env);
  if (muxed) {
    await mirrorProvider(name, version, path);
    project.write("tfmux.yaml", {
      name,
      version,
      providers: { [name]: { source: `hashicorp/${name}`, version } },
    });
    const address = `registry.terraform.io/hashicorp/${name}`;
    await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", address], {
      cwd: project.dir,
    });
  }
  project.setConfig(config);
  await project.useProviders({ [name]: muxed ? { version } : { version, path } });
  await project.apply();
  return async () => [
    await measureCommand((options) => project.run(["plan", "-detailed-exitcode"], options)),
  ];
}

async function plans(
  work: string,
  time: number,
  runs: number,
  subject: Subject,
  config: object,
): ReturnType<Scenario> {
  const [ours, plain] = [await planner(subject, config, true), await planner(subject, config, false)];
  return compare([{ work, against: "the plain provider", time }], runs, ours, plain);
}

const MANY = { resource: { random_id: { r: { count: 1000, byte_length: 8 } } } };

export const tofuPlan: Scenario = async (runs) =>
  plans("OpenTofu: plan of 1,000 random_id", 1.25, runs, await randomSubject(), MANY);

/** That plan after an upgrade from random 3.1.0: at first, and once a no-change apply has been saved. */
export const tofuUpgrade: Scenario = async (runs) => {
  const project = await terraformProject("tofu");
  async function serve(version: string): Promise<void> {
    await mirrorProvider("random", version);
    project.write("tfmux.yaml", {
      name: "random",
      version,
      providers: { [`v${version[2]}`]: { source: "hashicorp/random", version } },
    });
    const address = "registry.terraform.io/hashicorp/random";
    await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", address], {
      cwd: project.dir,
    });
    await project.useProviders({ random: { version } });
  }
  project.setConfig(MANY);
  await serve("3.1.0");
  await project.apply();
  await serve("3.9.0");
  const ours = async () => [
    await measureCommand((options) => project.run(["plan", "-detailed-exitcode"], options)),
  ];
  const settled = await planner(await randomSubject(), MANY, true);
  const row = (work: string) => [
    { work: `OpenTofu: plan of 1,000 random_id, ${work}`, against: "the same with no upgrade" },
  ];
  const pending = await compare(row("all pending"), runs, ours, settled);
  await project.apply();
  return [...pending, ...(await compare(row("after a no-change apply"), runs, ours, settled))];
};

/** The same plan through `tofu-relay.ts`, which has only the transport to add. */
export const tofuFloor: Scenario = async (runs) => {
  const subject = await randomSubject();
  const path = tempFolder().write("provider", `#!/bin/sh\nexec node '${await bundled("tofu-relay.ts")}'\n`);
  chmodSync(path, 0o755);
  const relay = { ...subject, path, env: { RELAY_PROVIDER: subject.path } };
  const row = { work: "That plan, by a provider that only relays", against: "the plain provider" };
  return compare([row], runs, await planner(relay, MANY, false), await planner(subject, MANY, false));
};

/** Applies a configuration through a pin that holds one type back on an earlier release, and returns the measuring of its plan. */
async function pinnedPlanner(
  subject: Subject,
  earlier: string,
  held: string,
  config: object,
): Promise<() => Promise<Sample[]>> {
  const { name, version } = subject;
  const project = await terraformProject("tofu", subject.env ?? {});
  const source = `registry.opentofu.org/hashicorp/${name}`;
  for (const release of [version, earlier]) await mirrorProvider(name, release);
  const wide = { "*": { provider: name } };
  project.write("tfmux.yaml", {
    name,
    version: "1.0.0",
    providers: { [name]: { source, version }, earlier: { source, version: earlier } },
    resources: { ...wide, [held]: { provider: "earlier" } },
    ...(name === "aws" && { dataSources: wide, functions: wide, ephemeralResources: wide }),
  });
  // `install` replaces a pin's version that does not match the manifest, and makes its packages.
  const stale = "0.0.0-tfmux.h0";
  project.write("versions.tf.json", {
    terraform: { required_providers: { [name]: { source, version: stale } } },
  });
  project.write(".terraform.lock.hcl", `# "tofu init"\nprovider "${source}" {\n  version = "${stale}"\n}\n`);
  project.setConfig(config);
  await tfmux(["install"], { cwd: project.dir, env: rootEnv(project) });
  await project.run(["init", "-plugin-dir=terraform.d/plugins"]);
  await project.apply();
  return async () => [
    await measureCommand((options) => project.run(["plan", "-detailed-exitcode"], options)),
  ];
}

export const tofuPin: Scenario = async (runs) => {
  const subject = await randomSubject();
  const config = { resource: { ...MANY.resource, random_pet: { held: {} } } };
  const row = { work: "That plan, through a pin of two releases", against: "the plain provider", time: 1.25 };
  return compare(
    [row],
    runs,
    await pinnedPlanner(subject, "3.1.0", "random_pet", config),
    await planner(subject, config, false),
  );
};

function awsConfig(settings: Record<string, unknown>, more: object = {}): object {
  const aws = underTerraformNames(settings);
  return { provider: { aws }, resource: { aws_vpc: { main: { cidr_block: "10.0.0.0/16" } }, ...more } };
}

export const tofuAws: Scenario = (runs) =>
  withAws((subject, settings) =>
    plans("OpenTofu: plan of one aws_vpc", 1, runs, subject, awsConfig(settings)),
  );

export const tofuAwsPin: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const config = awsConfig(settings, { aws_eip: { held: {} } });
    const row = {
      work: "OpenTofu: plan of an aws_vpc on AWS 6 and an aws_eip on 5",
      against: "the plain provider 6",
    };
    return compare(
      [row],
      runs,
      await pinnedPlanner(subject, "5.100.0", "aws_eip", config),
      await planner(subject, config, false),
    );
  });
