import { afterAll, expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";
import { startMoto } from "./moto.js";

const moto = await startMoto();
afterAll(() => moto.close());

test("an edited tag changes tagsAll, and an autoscaling group imports as valid code", async () => {
  const project = await pulumiProject({ env: moto.env });
  const served = ["aws_launch_template", "aws_autoscaling_group"].join();
  await project.pulumi([
    "package",
    "add",
    "tfmux",
    "--",
    await tools.provider("aws", "6.46.0"),
    "--include",
    served,
  ]);
  project.setConfig(moto.config("aws:"));
  const template = (team) => ({
    type: "aws:LaunchTemplate",
    properties: { imageId: "ami-12c6146b", instanceType: "t3.micro", tags: { team } },
  });
  const sizes = { minSize: 0, maxSize: 1, availabilityZones: ["us-east-1a"] };
  const group = (properties) => ({ type: "aws:AutoscalingGroup", properties });
  const made = group({ name: "web", ...sizes, launchTemplate: { id: "${template.id}" } });
  project.setProgram({ resources: { template: template("a"), made } });
  const { state } = await project.up();

  const args = [
    "aws:index/autoscalingGroup:AutoscalingGroup",
    "found",
    "web",
    "--provider",
    `provider=${state.resources.find(({ type }) => type === "pulumi:providers:aws").urn}`,
  ];
  const imported = await project.import({ args });
  const { inputs } = imported.state.resource("found");
  // These defaults exist only in the provider, so Terraform too plans them after an import.
  expect(imported.warnings.filter((text) => text.includes("provider"))).toEqual([
    expect.stringContaining(
      "forceDelete, forceDeleteWarmPool, ignoreFailedScalingActivities, waitForCapacityTimeout.",
    ),
  ]);
  expect(imported.stdout).toContain("launchTemplate:");
  expect(Object.keys(inputs).filter((key) => /Id$/.test(key))).toEqual([]);
  // `id` and `name` conflict, and either one names the template.
  const naming = Object.keys(inputs.launchTemplate).filter((key) => key !== "version");
  expect(naming).toEqual([expect.stringMatching(/^(id|name)$/)]);

  project.setProgram({ resources: { template: template("b"), made, found: group(inputs) } });
  const preview = await project.preview({ args: ["--diff"] });
  expect([preview.ops.template, preview.ops.found]).toEqual(["update", "update"]);
  expect(preview.output).toContain('~ tagsAll.team: "a" => "b"');
  expect(preview.output).not.toMatch(/- tagsAll/);
  expect(moto.strays).toEqual([]);
});
