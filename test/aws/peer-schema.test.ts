import { beforeAll, expect, test } from "vitest";
import { isIntended, peerSchemaText, schemaDifferences } from "../fixtures/naming/peer-schema.js";
import type { Spec } from "../fixtures/naming/spec.js";
import { pulumiProject, type TestProject, tools } from "../support/index.js";

const VERSION = "6.46.0";
let project: TestProject;
let unshared: Spec;

async function writeManifest(shareTypes: boolean) {
  const providers = { aws: { path: await tools.provider("aws", VERSION) } };
  project.write("tfmux.yaml", { name: "aws", version: VERSION, providers, shareTypes });
}

beforeAll(async () => {
  project = await pulumiProject();
  await writeManifest(false);
  unshared = JSON.parse((await project.tfmux(["schema"])).stdout);
});

test("all of AWS has the peer's tokens, names and shapes", async () => {
  const peers: Spec = JSON.parse(await peerSchemaText("aws", VERSION));
  const differences = schemaDifferences(unshared, peers).filter((line) => !isIntended(line, unshared));
  // Where two different types want one token, the peer describes both as the second. The first gains V2 here.
  expect(
    differences.filter(
      (line) => !/\$ref: ours "aws:index\/(\w+)V2:\1V2", the peer's "aws:index\/\1:\1"$/.test(line),
    ),
  ).toEqual([]);
  const owners = new Set(
    differences.map((line) => /^(?:resources\/)?aws:index\/\w+:([A-Za-z0-9]+)/.exec(line)?.[1]),
  );
  expect([...owners]).toEqual([
    "S3BucketObjectLockConfiguration",
    "S3BucketReplicationConfiguration",
    "S3BucketServerSideEncryptionConfiguration",
    "Wafv2WebAclRule",
  ]);
});

test("with shared types the engine binds it with no warning, and only types' tokens differ", async () => {
  await writeManifest(true);
  const { stdout, stderr } = await project.pulumi(["package", "get-schema", "tfmux", "./tfmux.yaml"]);
  expect(stderr).not.toMatch(/warning/i);
  const shared: Spec = JSON.parse(stdout);
  expect(schemaDifferences(shared, unshared, false)).toEqual([]);
  expect(Object.keys(shared.types ?? {}).length).toBeLessThan(10_000);
  expect(Object.keys(unshared.types ?? {}).length).toBeGreaterThan(76_000);
});
