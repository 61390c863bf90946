import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { PulumiResult } from "../../src/testing/index.js";
import { mirrorProvider, pulumiProject, type TestProject } from "../support/index.js";
import { type Moto, startMoto } from "./moto.js";

const [OLD, NEW] = ["5.100.0", "6.46.0"];
const example = (name: string) =>
  readFileSync(join(import.meta.dirname, "../../examples/aws-upgrade", name), "utf8");
const kinds = ({ ops }: PulumiResult) => [...new Set(Object.values(ops))].sort();
const ids = ({ ops, state }: PulumiResult) =>
  Object.keys(ops)
    .sort()
    .map((name) => state.resource(name).id);

let moto: Moto;

beforeAll(async () => {
  await mirrorProvider("aws", OLD);
  await mirrorProvider("aws", NEW);
  moto = await startMoto();
});

afterAll(() => moto?.close());

/** A project on release 5, with its resources created. */
async function deployed(program: string | object) {
  const project = await pulumiProject({ env: moto.env, manifest: example("tfmux.yaml"), program });
  project.setConfig(moto.config("aws:"));
  const { result: created, writes } = await moto.record(() => project.up());
  return { project, created, writes };
}

describe(`the example, from ${OLD} to ${NEW}`, () => {
  let project: TestProject;
  let created: PulumiResult;
  let writes: string[];

  beforeAll(async () => {
    ({ project, created, writes } = await deployed(example("Main.yaml")));
    project.write("stack.json", await project.exportStack());
  });

  test("is varied, and its creation is recorded as writes", () => {
    expect(
      new Set(created.steps.filter(({ name }) => name in created.ops).map(({ type }) => type)).size,
    ).toBe(19);
    expect(writes).toEqual(
      expect.arrayContaining(["ec2 RunInstances", "ssm PutParameter", expect.stringMatching(/^s3 PUT /)]),
    );
  });

  test("compare names what concerns the stack", async () => {
    const { stdout, stderr } = await project.tfmux([
      "compare",
      `hashicorp/aws@${OLD}`,
      `hashicorp/aws@${NEW}`,
      "--state",
      "stack.json",
    ]);
    expect(stdout).toContain("19 resource types in the state");
    expect(stdout).toContain("log_group_name is deprecated. Use log_destination instead.");
    expect(stdout).not.toContain("aws_redshift_cluster");
    expect(stderr).not.toContain("warning");
  });

  test("plan-upgrade finds nothing blocked, without asking AWS", async () => {
    project.write("tfmux.yaml", example("tfmux.yaml").replace(OLD, NEW));
    const { result, reads, writes } = await moto.record(() =>
      project.tfmux(["plan-upgrade", "--state", "stack.json", "--upgrade"], { allowFailure: true }),
    );
    expect(result.code).toBe(0);
    expect(result.stdout).toMatch(/upgraded +aws:index\/instance:Instance .*schema 1 to 2/);
    expect([...reads, ...writes]).toEqual([]);
    expect(result.output).not.toContain("not-a-real-password");
  });

  test("a plain up changes the state alone, and says so", async () => {
    await project.tfmux(["install", "--upgrade", "aws"]);
    await project.useManifest(project.read("tfmux.yaml"));
    const { result, reads, writes } = await moto.record(async () => ({
      preview: await project.preview(),
      up: await project.up(),
    }));
    const { preview, up } = result;
    expect(writes).toEqual([]);
    expect(reads).toContain("ec2 DescribeInstances");
    for (const name of Object.keys(created.ops)) {
      expect(preview.ops[name], name).toMatch(/^(update|same)$/);
      expect(Object.keys(preview.step(name).detailedDiff), name).toEqual([]);
    }
    expect(preview.output).toContain(`${OLD} to ${NEW}; nothing remote changes`);
    expect(up.ops).toEqual(preview.ops);
    expect(ids(up)).toEqual(ids(created));
    expect(up.outputs).toEqual(created.outputs);
    expect(up.state.resource("vpc").outputs.region).toBe("us-east-1");
    expect(project.checkpoint() + preview.output + up.output).not.toContain("not-a-real-password");
  });

  test("the next preview is empty", async () => {
    expect(kinds(await project.preview({ args: ["--expect-no-changes"] }))).toEqual(["same"]);
  });

  test("destroy is clean", async () => {
    const { result, writes } = await moto.record(() => project.destroy());
    expect(Object.keys(result.ops).sort()).toEqual(Object.keys(created.ops).sort());
    expect(kinds(result)).toEqual(["delete"]);
    expect(writes).toEqual(
      expect.arrayContaining(["ec2 TerminateInstances", "ec2 DeleteVpc", "ssm DeleteParameter"]),
    );
    expect(moto.strays).toEqual([]);
  });
});

test("one type stays on release 5 beside release 6", async () => {
  // Release 6 has no `vpc` on an address.
  const { project, created } = await deployed({
    resources: {
      vpc: { type: "aws:Vpc", properties: { cidrBlock: "10.1.0.0/16" } },
      address: { type: "aws:Eip", properties: { vpc: true } },
    },
  });
  project.write("tfmux.yaml", {
    name: "aws",
    version: "1.0.0",
    providers: {
      aws: { source: "hashicorp/aws", version: NEW },
      aws5: { source: "hashicorp/aws", version: OLD },
    },
    resources: { "*": { provider: "aws" }, aws_eip: { provider: "aws5" } },
    dataSources: { "*": { provider: "aws" } },
    ephemeralResources: { "*": { provider: "aws" } },
    functions: { "*": { provider: "aws" } },
  });
  await project.tfmux(["install", "--upgrade", "aws"]);
  await project.useManifest(project.read("tfmux.yaml"));
  const { result: up, writes } = await moto.record(() => project.up());
  expect(writes).toEqual([]);
  expect(up.ops).toEqual({ vpc: "update", address: "same" });
  expect(ids(up)).toEqual(ids(created));
  expect(up.state.resource("vpc").outputs.region).toBe("us-east-1");
  expect(up.state.resource("address").outputs).toMatchObject({ vpc: true });
  expect(kinds(await project.preview())).toEqual(["same"]);

  const destroyed = await moto.record(() => project.destroy());
  expect(destroyed.writes).toEqual(expect.arrayContaining(["ec2 ReleaseAddress", "ec2 DeleteVpc"]));
  expect(moto.strays).toEqual([]);
});
