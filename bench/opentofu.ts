import { mirrorProvider, terraformProject, tfmux, tools } from "../test/support/index.js";
import { compare, measureCommand, type Sample, type Scenario } from "./measure.js";

interface Work {
  readonly name: string;
  readonly version: string;
  readonly config: object;
  /** Whether the plan is of resources that exist. */
  readonly applied: boolean;
}

/** A project on the plain provider or on a build in its place, warmed up, and the measuring of one plan. */
async function planner(
  { name, version, config, applied }: Work,
  muxed: boolean,
): Promise<() => Promise<Sample[]>> {
  const project = await terraformProject("tofu", { AWS_EC2_METADATA_DISABLED: "true" });
  const source = `registry.terraform.io/hashicorp/${name}`;
  if (muxed) {
    await mirrorProvider(name, version);
    const providers = { upstream: { source: `hashicorp/${name}`, version } };
    project.write("tfmux.yaml", JSON.stringify({ name, version, providers }));
    await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", source], {
      cwd: project.dir,
    });
  }
  await project.useProviders({
    [name]: { version, path: muxed ? undefined : await tools.provider(name, version) },
  });
  project.setConfig(config);
  await (applied ? project.apply() : project.plan());
  return async () => [await measureCommand((options) => project.run(["plan", "-no-color"], options))];
}

function scenario(work: string, time: number, subject: Work): Scenario {
  return async (runs) =>
    compare(
      [{ work, against: "the plain provider", time }],
      runs,
      await planner(subject, true),
      await planner(subject, false),
    );
}

/** What the extra hop costs on many small calls. */
export const tofuPlan: Scenario = scenario("No-change `tofu plan` of 1,000 random_id", 1.5, {
  name: "random",
  version: "3.9.0",
  config: { resource: { random_id: { many: { count: 1000, byte_length: 8 } } } },
  applied: true,
});

/** What the schema cache saves on a large provider. Planning a new VPC calls no endpoint. */
export const tofuAws: Scenario = scenario("`tofu plan` of one aws_vpc, warm cache", 1, {
  name: "aws",
  version: "6.46.0",
  config: {
    provider: {
      aws: {
        region: "us-east-1",
        access_key: "test",
        secret_key: "test",
        skip_credentials_validation: true,
        skip_metadata_api_check: true,
        skip_requesting_account_id: true,
      },
    },
    resource: { aws_vpc: { one: { cidr_block: "10.0.0.0/16" } } },
  },
  applied: false,
});
