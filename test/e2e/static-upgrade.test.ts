/** `tfmux upgrade` on the package `cloud`, which changes between its releases as @pulumi/aws does between 6 and 7. */
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { LONG } from "../support/long.js";
import { staticProject } from "../support/static.js";
import { useNode } from "../support/typescript-program.js";

const [OLD, NEW] = ["1.0.0", "2.0.0"];
const tokenOf = (type) => `cloud:index/${type[0].toLowerCase()}${type.slice(1)}:${type}`;
const named = (resources) =>
  Object.fromEntries(
    Object.entries(resources).map(([name, [type, properties]]) => [
      name,
      { type: `cloud:${type}`, properties: { name, ...properties } },
    ]),
  );

async function deployed(resources, config = {}, more = {}) {
  const project = await staticProject();
  project.setConfig(config);
  project.setResources(OLD, named(resources), more);
  await project.up();
  project.journal();
  const upgrade = (...args) => project.tfmux(["upgrade", `cloud@${NEW}`, ...args], { allowFailure: true });
  return { ...project, upgrade };
}

test("upgrade, pin and edit, then lift and detach, each in the stack's own account", async () => {
  const outputs = { print: { "fn::toBase64": "${key.fingerprint}" } };
  const clean = { assets: ["BucketV2"], jobs: ["Queue", { tags: { team: "a" } }], key: ["Key"] };
  const resources = { ...clean, logs: ["Bucket", { acl: "private" }], ip: ["Address", { pool: "p" }] };
  const project = await deployed(resources, { "cloud:assumeRole": { roleArn: "dev" } }, { outputs });

  const { code, output } = await project.upgrade();
  const pin = { provider: "cloud_1" };
  expect([code, parse(project.read("tfmux.yaml")).resources]).toEqual([
    2,
    { [tokenOf("Bucket")]: pin, [tokenOf("Address")]: pin, [tokenOf("Key")]: pin },
  ]);
  expect(output).toMatch(
    /has no pool for cloud:index\/address.*assumeRole as assumeRoles, as a list of one/s,
  );
  expect(project.journal(/ (create|update|delete) | in (?!dev)/)).toEqual([]);

  project.setConfig({ "cloud:assumeRoles": [{ roleArn: "dev" }] });
  project.setResources(NEW, named({ ...clean, logs: ["Bucket"], ip: ["Address", { note: "edited" }] }), {
    outputs,
  });
  await project.up();
  expect(project.journal()).toEqual(["1.0.0 update address ip in dev"]);
  if (!LONG) return;

  const lifted = await project.upgrade("--allow", "output.print", "--allow", "logs", "--allow-replace", "ip");
  expect([lifted.code, parse(project.read("tfmux.yaml")).providers.cloud_1]).toEqual([0, undefined]);
  await project.up();
  await project.tfmux(["detach"]);
  expect([existsSync(project.path("tfmux-plugins")), project.journal(/^1.* (create|update)/)]).toEqual([
    false,
    [],
  ]);
  await project.preview({ args: ["--expect-no-changes"] });
});

test.runIf(LONG)(
  "a clean upgrade writes nothing; a dropped type, or a provider that would be replaced, keeps the SDK back",
  async () => {
    const project = await deployed({ jobs: ["Queue", { tags: { team: "a" } }] });
    expect([(await project.upgrade()).code, existsSync(project.path("tfmux.yaml"))]).toEqual([0, false]);

    project.setConfig({ "cloud:site": "North" });
    await project.up();
    const replaced = await project.upgrade();
    expect([replaced.code, replaced.output]).toEqual([2, expect.stringMatching(/would be replaced/)]);

    project.setResources(OLD, named({ safe: ["Vault"] }));
    await project.up();
    const dropped = await project.upgrade();
    expect([dropped.code, existsSync(project.path("tfmux.yaml"))]).toEqual([2, false]);
    expect(dropped.output).toMatch(
      /The SDK cannot move to cloud 2.0.0 yet.*has no cloud:index\/vault:Vault/s,
    );
  },
);

test.runIf(LONG)(
  "the older of a program's two SDKs is upgraded and pinned, and the program can be detached",
  async () => {
    const project = await staticProject();
    useNode(project);
    const program = (library, note) =>
      project.write(
        "index.js",
        `const { CustomResource } = require("@pulumi/pulumi");
       for (const [name, version] of [["theirs", "${library}"], ["ours", "3.0.0"]])
         new CustomResource("${tokenOf("Database")}", name, { name, note: "${note}", storage: { size: "1" } }, { version });`,
      );
    program(OLD, "a");
    await project.up();
    const { code } = await project.tfmux(["upgrade", `cloud@${NEW}`], { allowFailure: true });
    expect([code, parse(project.read("tfmux.yaml")).providers.cloud_1]).toEqual([
      2,
      { plugin: "cloud", version: OLD, sdk: "<3.0.0" },
    ]);

    program(NEW, "b");
    project.journal();
    await project.up();
    expect(project.journal()).toEqual([
      "1.0.0 update database theirs in ambient",
      "3.0.0 update database ours in ambient",
    ]);
    expect((await project.tfmux(["detach"], { allowFailure: true })).stderr).toContain(
      "1 of cloud:index/database:Database stay on 1.0.0",
    );

    project.write(
      "tfmux.yaml",
      project.read("tfmux.yaml").replace("provider: cloud_1", "upgradeReplace: allow"),
    );
    await project.up();
    expect(project.journal(/ create/)).toEqual(["2.0.0 create database theirs in ambient"]);
    await project.tfmux(["detach"]);
  },
);
