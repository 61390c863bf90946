/** Real major upgrades that end on the plain new release, by edits alone. */
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { deployedRoot } from "../support/deployed.js";
import { startKubernetes } from "./kubernetes.js";
import { startMoto } from "./moto.js";

let moto;
beforeAll(async () => {
  moto = await startMoto();
});
afterAll(() => moto?.close());

/** Releases before 5 do not read `AWS_ENDPOINT_URL`. */
const provider = (more) => `provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
${more}
  endpoints {
${["ec2", "iam", "sts", "s3"].map((service) => `    ${service.padEnd(3)} = "${moto.env.AWS_ENDPOINT_URL}"`).join("\n")}
  }
}
`;

const deployed = (releases, files) => deployedRoot("aws", releases, files, { env: moto.env });

/** Upgrades, and checks that nothing was written to AWS, and that a plain init and plan then find nothing to do. */
async function finished({ project, run, upgrade }, version) {
  const { result, writes } = await moto.record(() => upgrade(`aws@${version}`));
  expect([result.code, writes, result.output]).toEqual([
    0,
    [],
    expect.stringContaining("proven safe, with edits"),
  ]);
  await run("fmt", "-check", "-recursive");
  await run("init");
  await run("plan", "-detailed-exitcode");
  expect(moto.strays).toEqual([]);
  return project;
}

const NETWORK = `variable "name" {}
variable "gpus" { default = [] }

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_eip" "nat" {
  count = 2
  vpc   = true
}

resource "aws_launch_template" "this" {
  name = var.name

  dynamic "elastic_gpu_specifications" {
    for_each = var.gpus
    content {
      type = elastic_gpu_specifications.value
    }
  }
}

resource "aws_cloudwatch_log_group" "flow" {
  name = var.name
}

resource "aws_flow_log" "this" {
  vpc_id         = aws_vpc.this.id
  traffic_type   = "ALL"
  iam_role_arn   = "arn:aws:iam::123456789012:role/flow"
  log_group_name = aws_cloudwatch_log_group.flow.name
}
`;

// Release 6 makes the log group's ARN from its name and the account, so the provider has to know the account.
test("AWS 5 to 6, in a module that is called twice", async () => {
  const calls = ["one", "two"].map(
    (name) => `module "${name}" {\n  source = "./network"\n  name   = "${name}"\n}\n`,
  );
  const files = { "main.tf": [provider(""), ...calls].join("\n"), "network/main.tf": NETWORK };
  const project = await finished(await deployed(["5.100.0", "6.46.0"], files), "6.46.0");
  expect(project.read("network/main.tf")).toBe(
    NETWORK.replace("count = 2\n  vpc   = true", 'count  = 2\n  domain = "vpc"')
      .replace(/\n {2}dynamic .*?\n {2}\}\n/s, "")
      .replace(/(vpc_id|traffic_type|iam_role_arn) /g, "$1  ")
      .replace(
        "log_group_name = aws_cloudwatch_log_group.flow.name",
        "log_destination = aws_cloudwatch_log_group.flow.arn",
      ),
  );
});

const CLASSIC = `variable "classic" { default = null }

resource "aws_vpc" "this" {
  cidr_block         = "10.0.0.0/16"
  enable_classiclink = var.classic
}

data "aws_iam_policy_document" "this" {
  source_json = null

  statement {
    actions   = ["ec2:DescribeVpcs"]
    resources = [aws_vpc.this.arn]
  }
}
`;

const settings = () =>
  provider("  skip_requesting_account_id  = true\n  s3_force_path_style         = true\n");
const renamed = () => settings().replace("s3_force_path_style", "s3_use_path_style  ");

test("AWS 4 to 5, with a setting that is renamed and an argument that is gone", async () => {
  const root = await deployed(["4.67.0", "5.100.0"], { "provider.tf": settings(), "main.tf": CLASSIC });
  const project = await finished(root, "5.100.0");
  expect([project.read("provider.tf"), project.read("main.tf")]).toEqual([
    renamed(),
    CLASSIC.replace(/cidr_block .*\n.*/, 'cidr_block = "10.0.0.0/16"'),
  ]);
});

const BUCKET = `resource "aws_s3_bucket" "this" {
  bucket = "kept"

  versioning {
    enabled = true
  }
}
`;

// Only release 4 says what takes the place of `s3_force_path_style`. In 4.0.0 `versioning` is read-only, and deleting it would plan empty.
test("AWS 3 to 5 keeps a bucket's versioning, and 4.0.0 is held back for it", async () => {
  const releases = ["3.74.1", "4.0.0", "4.67.0", "5.100.0"];
  const root = await deployed(releases, { "provider.tf": settings(), "main.tf": BUCKET });
  const held = await root.upgrade("aws@4.0.0", "--dry-run", "--no-pin", "--json");
  expect([held.code, JSON.parse(held.stdout)]).toMatchObject([
    2,
    {
      edits: [],
      deferredEdits: [],
      questions: [{ problem: "`versioning` is read-only in 4.0.0." }],
      laterReleases: ["aws@4.67.0"],
    },
  ]);
  const project = await finished(root, "5.100.0");
  expect([project.read("provider.tf"), project.read("main.tf")]).toEqual([renamed(), BUCKET]);
});

const release = (url) => `provider "helm" {
  kubernetes {
    host = "${url}"
  }
}

variable "values" { default = { a = "1", b = "2" } }

resource "helm_release" "this" {
  name  = "app"
  chart = "./chart"

  dynamic "set" {
    for_each = var.values
    content {
      name  = set.key
      value = set.value
    }
  }

  set_sensitive {
    name  = "password"
    value = "MARK-password"
  }
}

output "chart" {
  value = helm_release.this.metadata[0].chart
}
`;

test("helm 2 to 3, which updates in place whatever the edit", async () => {
  const cluster = await startKubernetes();
  onTestFinished(cluster.close);
  const files = {
    "main.tf": release(cluster.url),
    "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
  };
  const { project, run, upgrade } = await deployedRoot("helm", ["2.17.0", "3.0.2"], files);
  cluster.writes.length = 0;
  const held = await upgrade("helm@3.0.2", "--dry-run", "--no-pin");
  const advice = /To accept these changes instead: tfmux upgrade (.*)/.exec(held.stdout)[1].split(" ");
  expect([held.code, advice]).toEqual([2, expect.arrayContaining(["--allow", "helm_release.this"])]);
  const { code, output } = await upgrade(...advice);
  expect([code, cluster.writes, (held.output + output).includes("MARK-")]).toEqual([0, [], false]);
  for (const text of [
    "kubernetes = {",
    "set = [for set_key, set in var.values : {",
    "set_sensitive = [{",
    "metadata.chart",
  ])
    expect(project.read("main.tf")).toContain(text);
  await run("fmt", "-check");
  await run("init");
  expect((await run("plan")).stdout).toContain("0 to add, 1 to change, 0 to destroy");
});
