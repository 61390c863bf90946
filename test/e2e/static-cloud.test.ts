/** The package `cloud`, which changes between its releases as @pulumi/aws does between 6 and 7. */
import { cpSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { LONG } from "../support/long.js";
import { staticProject } from "../support/static.js";

const [OLD, NEW] = ["1.0.0", "2.0.0"];
const BUCKET = "cloud:index/bucket:Bucket";

test("the pins, launchers and marks that tfmux 0.2.0 wrote hold the right types, in the stack's own account", async () => {
  const project = await staticProject();
  cpSync(fileURLToPath(new URL("../fixtures/formats/attached-0.2.0", import.meta.url)), project.dir, {
    recursive: true,
  });
  await project.importStack(project.read("stack.json"));
  project.setConfig({ "cloud:assumeRoles": [{ roleArn: "dev" }] });
  project.setResources(NEW, {
    logs: { type: "cloud:Bucket", properties: { name: "logs", note: "edited" } },
    assets: { type: "cloud:BucketV2", properties: { name: "assets", note: "edited" } },
    db: { type: "cloud:Database", properties: { name: "db", storage: { size: "20" } } },
  });
  const advice = `"${BUCKET}": { provider: cloud_1 }`;
  expect((await project.preview({ allowFailure: true })).output).toContain(advice);
  project.write("tfmux.yaml", project.read("tfmux.yaml").replace(/cloud_bucket:.*/, advice));
  const { state } = await project.up();
  expect([project.journal(), state.resource("logs").outputs.acl]).toEqual([
    [
      "1.0.0 update database db in dev",
      "1.0.0 update legacy-bucket logs in dev",
      "2.0.0 update bucket assets in dev",
    ],
    "private",
  ]);

  // That release's docs had one role written in the manifest, for all stacks.
  const manifest = parse(project.read("tfmux.yaml"));
  manifest.providers.cloud_1.config = { assumeRoles: null, assumeRole: { roleArn: "prod" } };
  project.write("tfmux.yaml", manifest);
  expect((await project.destroy({ allowFailure: true })).output).toContain(
    "Remove `assumeRole` from the `config`",
  );
  manifest.providers.cloud_1.config.assumeRole = undefined;
  project.write("tfmux.yaml", manifest);
  await project.destroy();
  expect(project.journal()).toEqual([
    "1.0.0 delete database db in dev",
    "1.0.0 delete legacy-bucket logs in dev",
    "2.0.0 delete bucket assets in dev",
  ]);
  await project.tfmux(["detach"]);
  expect([project.read("Pulumi.yaml"), existsSync(project.path("tfmux-plugins"))]).toEqual([
    "name: test\nruntime: yaml\n",
    false,
  ]);
});

test.runIf(LONG)(
  "an SDK that is moved by hand, with an explicit provider and no `up` since `attach`",
  async () => {
    const project = await staticProject();
    const program = (version, site, more) => {
      const options = { provider: "${main}" };
      project.setResources(version, {
        main: { type: "pulumi:providers:cloud", properties: { site } },
        db: {
          type: "cloud:Database",
          properties: { name: "db", storage: { size: "1" } },
          options: { ...options, ...more },
        },
      });
    };
    const ignoring = { ignoreChanges: ["storage.encrypted"] };
    program(OLD, "North", ignoring);
    await project.up();
    await project.tfmux(["attach", "cloud"]);
    program(NEW, "North", ignoring);
    await project.tfmux(["attach"]);
    project.journal();
    expect((await project.up({ allowFailure: true })).output).toMatch(/would replace the provider.*\* site/s);

    const stack = JSON.parse(await project.exportStack());
    await project.importStack(JSON.stringify(stack).replaceAll('"north"', '"1"'));
    program(NEW, "1", ignoring);
    await project.up();
    program(NEW, "1", {});
    expect((await project.up({ allowFailure: true })).output).toMatch(
      /from cloud 1.0.0 to 2.0.0 would replace.*storage.encrypted: null => true/s,
    );

    program(NEW, "1", ignoring);
    await project.tfmux(["detach"]);
    const { ops } = await project.up({ args: ["--refresh"] });
    expect([ops.db, project.journal()]).toEqual(["same", []]);
  },
);
