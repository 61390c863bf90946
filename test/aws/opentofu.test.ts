import { afterAll, beforeAll, expect, test } from "vitest";
import { mirrorProvider, terraformProject, tfmux, tools } from "../support/index.js";
import { type Moto, startMoto } from "./moto.js";

const [OLD, NEW] = ["5.100.0", "6.46.0"];

const MANIFEST = `
name: aws
version: 6.46.100
providers:
  v5: { source: hashicorp/aws, version: ${OLD} }
  v6: { source: hashicorp/aws, version: ${NEW} }
resources:
  "*": { provider: v6 }
  aws_eip: { provider: v5 }
  aws_sns_topic_v5: { provider: v5, type: aws_sns_topic }
dataSources:
  "*": { provider: v6 }
ephemeralResources:
  "*": { provider: v6 }
functions:
  "*": { provider: v6 }
`;

/** Release 6 no longer has `vpc` on an address. */
const EXISTING = `
provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
resource "aws_eip" "a" { vpc = true }
resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
resource "aws_ssm_parameter" "a" {
  name  = "password"
  type  = "SecureString"
  value = "correct horse"
}
`;

let moto: Moto;

beforeAll(async () => {
  await mirrorProvider("aws", OLD);
  await mirrorProvider("aws", NEW);
  moto = await startMoto();
});

afterAll(() => moto?.close());

test.each(["tofu", "terraform"] as const)("%s runs AWS 5 and 6 side by side", async (engine) => {
  const project = await terraformProject(engine, moto.env);
  const existing = EXISTING.replace("password", engine);
  await project.useProviders({ aws: { version: OLD, path: await tools.provider("aws", OLD) } });
  project.setConfig(existing);
  const before = (await project.apply()).state;

  project.write("tfmux.yaml", MANIFEST);
  const address = "registry.terraform.io/hashicorp/aws";
  await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", address], {
    cwd: project.dir,
  });
  await project.useProviders({ aws: { version: "6.46.100" } });
  const { result: adopted, reads, writes } = await moto.record(() => project.apply());
  expect([adopted.actions, writes]).toEqual([{}, []]);
  expect(reads).toEqual(expect.arrayContaining(["ec2 DescribeVpcs", "ec2 DescribeAddresses"]));
  // Only release 6 gives a resource a `region`.
  expect(adopted.state.attributes("aws_vpc.a")).toMatchObject({
    id: before.attributes("aws_vpc.a").id,
    region: "us-east-1",
  });
  expect(adopted.state.attributes("aws_eip.a").region).toBeNull();

  project.setConfig(`${existing}resource "aws_sns_topic_v5" "a" { name = "${engine}" }`);
  const { arn } = (await project.apply()).state.attributes("aws_sns_topic_v5.a");
  project.setConfig(`${existing}
    resource "aws_sns_topic" "a" { name = "${engine}" }
    moved {
      from = aws_sns_topic_v5.a
      to   = aws_sns_topic.a
    }
    output "service" { value = provider::aws::arn_parse(aws_sns_topic.a.arn).service }`);
  const moved = await moto.record(() => project.apply());
  expect([moved.result.actions, moved.writes]).toEqual([{ "aws_sns_topic.a": "move" }, []]);
  expect(moved.result.state.attributes("aws_sns_topic.a")).toMatchObject({ arn, region: "us-east-1" });
  expect(moved.result.state.outputs).toEqual({ service: "sns" });

  expect((await project.destroy()).state.instances).toEqual({});
  expect(moto.strays).toEqual([]);
});
