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

  test("`tfmux upgrade` moves everything, and only reads", async () => {
    const { result, writes } = await moto.record(() => project.tfmux(["upgrade", `aws@${NEW}`]));
    expect(result.stdout).toMatch(/: proven safe\n.*19 resources/s);
    expect([writes, project.read("tfmux.yaml")]).toEqual([[], example("tfmux.yaml").replace(OLD, NEW)]);
  });

  test("a plain up changes the state alone, and says so", async () => {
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

test("drift and dependents are left alone, and reverting the commit goes back", async () => {
  await mirrorProvider("random", "3.9.0");
  const manifest = (version) => ({
    name: "aws",
    version: "1.0.0",
    providers: {
      aws: { source: "hashicorp/aws", version },
      random: { source: "hashicorp/random", version: "3.9.0" },
    },
  });
  const resources = {
    secret: {
      type: "aws:SsmParameter",
      properties: { name: "rotated", type: "SecureString", value: "first" },
    },
    logs: { type: "aws:CloudwatchLogGroup", properties: { name: "kept", retentionInDays: 14 } },
    server: {
      type: "aws:Instance",
      properties: { ami: "ami-12c6146b", instanceType: "t3.micro", userData: "#!/bin/sh\necho ready\n" },
    },
    password: {
      type: "aws:random/password:Password",
      properties: { length: 12, keepers: { boot: "${server.userData}" } },
    },
  };
  const project = await pulumiProject({ env: moto.env, manifest: manifest(OLD), program: { resources } });
  project.setConfig(moto.config("aws:"));
  const created = await project.up();
  await moto.call("ssm", "AmazonSSM.PutParameter", {
    Name: "rotated",
    Value: "second",
    Type: "SecureString",
    Overwrite: true,
  });
  await moto.call("logs", "Logs_20140328.PutRetentionPolicy", { logGroupName: "kept", retentionInDays: 365 });
  const committed = ["tfmux.lock.json", "tfmux.history.json"].map((name) => [name, project.read(name)]);

  const { result: up, writes } = await moto.record(async () => {
    const rehearsed = await project.tfmux(["upgrade", `aws@${NEW}`, "--dry-run"], { allowFailure: true });
    expect(rehearsed.stdout).toMatch(
      /1 type is held back.*aws_instance stays.*userData: .*What depends on it:.*password/s,
    );

    project.write("tfmux.yaml", manifest(NEW));
    await project.tfmux(["install", "--upgrade", "aws"]);
    await project.useManifest(manifest(NEW));
    const upgraded = await project.up();
    expect(upgraded.ops).toMatchObject({ server: "update", password: "same" });
    expect(upgraded.warnings.join()).toContain("The upgrade alone changes userData");

    for (const [name, text] of committed) project.write(name, text);
    await project.useManifest(manifest(OLD));
    return project.up();
  });
  expect([writes, ids(up), up.ops.password]).toEqual([[], ids(created), "same"]);
  expect(JSON.parse(up.state.resource("server").outputs.__tfmux).provider.version).toBe(OLD);

  const repaired = await moto.record(() => project.up({ args: ["--refresh"] }));
  expect(repaired.writes.sort()).toEqual(["logs PutRetentionPolicy", "ssm PutParameter"]);
  await project.destroy();
});

test("one type stays on release 5 beside release 6", async () => {
  // Release 6 has no `vpc` on an address.
  const { project, created } = await deployed({
    resources: {
      vpc: { type: "aws:Vpc", properties: { cidrBlock: "10.1.0.0/16" } },
      address: { type: "aws:Eip", properties: { vpc: true } },
    },
  });
  const { code, stdout } = await project.tfmux(["upgrade", `aws@${NEW}`], { allowFailure: true });
  expect([code, stdout]).toEqual([2, expect.stringMatching(/aws_eip stays on 5.*Use domain instead/s)]);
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
