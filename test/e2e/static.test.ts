/** tfmux in front of real static plugins. */
import { cpSync, existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { LONG } from "../support/long.js";
import { staticProject } from "../support/static.js";

const [OLD, NEW] = ["1.0.0", "2.0.0"];
const PROJECT = "# Our project.\nname: test # its name\nruntime: yaml\n";
const kinds = ({ ops }) => [...new Set(Object.values(ops))];
const shop = (version) => ({
  bucket: {
    type: version === OLD ? "shop:BucketV2" : "shop:Bucket",
    properties: { password: { "fn::secret": "MARK-password" } },
    options: version === NEW && { aliases: ["urn:pulumi:test::test::shop:index/bucketV2:BucketV2::bucket"] },
  },
  server: { type: "shop:Server", properties: { code: { "fn::stringAsset": "the code" } } },
  queue: { type: "shop:Queue", properties: { label: "Orders" } },
  topic: { type: "shop:Topic", properties: { title: "${server.name}" } },
});

describe.runIf(LONG)("a stack of an SDKv2 package", async () => {
  const project = await staticProject();
  const run = (...args) => project.tfmux(args, { allowFailure: true });

  test("is rehearsed with no manifest, and attached with an empty preview", async () => {
    project.write("Pulumi.yaml", PROJECT);
    project.setResources(OLD, shop(OLD));
    await project.up();
    project.journal();
    const { code, stdout, output } = await run("upgrade", `shop@${NEW}`, "--dry-run");
    expect([code, output]).toEqual([2, expect.stringContaining("2 types are held back")]);
    expect(stdout).toMatch(
      /server:Server stays on 1\.0\.0.*tier: null => "gold".*queue:Queue stays.*label: "orders" => "ORDERS"/s,
    );
    expect([project.journal(), existsSync(project.path("tfmux.yaml")), output.includes("MARK")]).toEqual([
      [],
      false,
      false,
    ]);

    await project.tfmux(["attach", "shop"]);
    const attached = project.read("Pulumi.yaml");
    await project.tfmux(["attach"]);
    expect([project.read("Pulumi.yaml"), attached.startsWith(PROJECT)]).toEqual([attached, true]);
    expect(kinds(await project.up({ args: ["--expect-no-changes"] }))).toEqual(["same"]);
  });

  test("is stopped when its SDK moves, also after a refresh", async () => {
    project.setResources(NEW, shop(NEW));
    await project.tfmux(["attach"]);
    const { errors, output } = await project.preview({ allowFailure: true, args: ["--refresh", "--diff"] });
    expect(output).toMatch(/~ label *: "orders" => "ORDERS"/);
    expect(errors.join()).toMatch(
      /from shop 1\.0\.0 to 2\.0\.0 would replace this shop:index\/server:Server.*upgradeReplace: 2\.0\.0/s,
    );
    expect(errors.join()).toMatch(/would update this shop:index\/queue:Queue.*label: \(sensitive\)/s);
    expect(project.journal()).toEqual([]);
  });

  test("moves what is clean after `upgrade`, with no write, and the rest stays on its release", async () => {
    expect((await run("upgrade", `shop@${NEW}`)).stdout).toContain("2 types are held back");
    const pin = { provider: "shop_1" };
    expect(parse(project.read("tfmux.yaml")).resources).toEqual({
      "shop:index/server:Server": pin,
      "shop:index/queue:Queue": pin,
    });
    const { ops, state } = await project.up();
    expect([ops, project.journal()]).toEqual([
      { bucket: "update", server: "same", queue: "same", topic: "same" },
      [],
    ]);
    expect(state.resource("bucket").outputs.region).toBe("north");
    expect(state.resource("server").inputs.__tfmuxRelease).toBe(OLD);
    expect(project.checkpoint()).not.toContain("MARK");
    expect((await run("status")).stdout).toMatch(/server:Server +1 +1\.0\.0 +1\.0\.0 +settled/);
    expect((await run("routes", "shop:*:Server")).stdout).toMatch(/shop_server +shop_1 \(1\.0\.0\)/);
    expect((await run("detach")).stderr).toContain("1 of shop:index/server:Server stay on 1.0.0");
  });

  test("never has a setting or an input dropped by the pinned release", async () => {
    const resources = shop(NEW);
    resources.server.properties.spot = "yes";
    project.setResources(NEW, resources);
    expect((await project.preview({ allowFailure: true })).output).toContain(
      "pinned to shop 1.0.0, which has no spot",
    );

    resources.server.properties = { ...shop(NEW).server.properties, size: "large" };
    project.setResources(NEW, resources);
    project.setConfig({ "shop:login": "admin" });
    expect((await project.up({ allowFailure: true })).output).toContain("`renamed: { ITS_NAME: login }`");
    const manifest = parse(project.read("tfmux.yaml"));
    manifest.providers.shop_1.renamed = { role: "login" };
    project.write("tfmux.yaml", manifest);
    await project.up();
    expect(project.journal()).toEqual(["1.0.0 update server as [admin]"]);
  });

  test("is detached from a fresh clone once the pins are lifted, and the plain plugin carries on", async () => {
    const allow = { upgradeReplace: "allow", upgradeUpdate: "allow", upgradeOutputs: "allow" };
    const manifest = parse(project.read("tfmux.yaml"));
    project.write("tfmux.yaml", { ...manifest, resources: { ...manifest.resources, "shop:*": allow } });
    expect(await run("upgrade", `shop@${NEW}`)).toMatchObject({ code: 0, stderr: "" });
    const clone = await staticProject();
    cpSync(project.dir, clone.dir, { recursive: true });
    await clone.up();
    expect(clone.journal()).toEqual(
      expect.arrayContaining([
        "2.0.0 create server as [admin] with the code",
        "2.0.0 update queue as [admin]",
      ]),
    );

    await clone.tfmux(["detach"]);
    expect([clone.read("Pulumi.yaml"), existsSync(clone.path("tfmux-plugins"))]).toEqual([PROJECT, false]);
    expect(kinds(await clone.preview())).toEqual(["same"]);
    expect((await clone.destroy({ args: ["--refresh"] })).state.resources).toEqual([]);
  });
});

test("a half-made resource with a large state is saved, and a release that serves nothing is not started", async () => {
  const project = await staticProject();
  const providers = { sdk: { plugin: "shop" }, old: { plugin: "shop", version: OLD } };
  project.write("tfmux.yaml", {
    name: "shop",
    version: "1.0.0",
    providers,
    dataSources: { shop_release: { provider: "old" } },
  });
  const resources = { bucket: { type: "shop:Bucket", properties: { fail: "yes" } } };
  project.setResources(NEW, resources);
  await project.tfmux(["attach"]);
  // The first run on a machine asks each release what it can do.
  await project.preview();
  project.journal();
  const { errors, state } = await project.up({ allowFailure: true });
  expect(errors.join()).toContain("it never became ready");
  expect(state.resource("bucket").outputs.report).toHaveLength(340_000);
  expect(project.journal(/^1/)).toEqual([]);

  const invoke = { function: "shop:getRelease", options: { version: NEW }, return: "number" };
  project.setResources(NEW, {}, { outputs: { release: { "fn::invoke": invoke } } });
  expect([(await project.up()).outputs.release, project.journal()]).toEqual([
    OLD,
    ["2.0.0 delete bucket as []"],
  ]);
});

test.runIf(LONG)(
  "a Plugin Framework package: the upgrade pins a changed default, and an edit still happens",
  async () => {
    const project = await staticProject();
    const item = (note) => ({ item: { type: "mall:Item", properties: { note } } });
    project.setResources(OLD, item("a"));
    await project.up();
    expect((await project.tfmux(["compare", `plugin:shop@${OLD}`, `plugin:shop@${NEW}`])).stdout).toMatch(
      /shop_topic\s+fifo: removed.*keeps its order/s,
    );
    expect((await project.tfmux(["upgrade", `mall@${NEW}`], { allowFailure: true })).stdout).toMatch(
      /item:Item stays on 1\.0\.0.*size: 1 =>/s,
    );
    project.setResources(NEW, item("b"));
    project.journal();
    const { state } = await project.up();
    expect([project.journal(), state.resource("item").outputs]).toMatchObject([
      ["1.0.0 update"],
      { size: 1, note: "b" },
    ]);
  },
);

test.runIf(LONG)(
  "an edit in a set stops only if the new release fills another default into that set",
  async () => {
    const project = await staticProject();
    const shelf = (version, properties) =>
      project.setResources(version, { shelf: { type: "mall:Shelf", properties } });
    const hooks = (label) => [{ label }, { label: "other" }];
    shelf(OLD, { boards: [{ label: "a" }], hooks: hooks("a") });
    await project.up();
    await project.tfmux(["attach", "mall"]);
    await project.up();
    project.journal();

    shelf(NEW, { boards: [{ label: "b" }], hooks: hooks("b") });
    await project.tfmux(["attach", "mall"]);
    const { ok, output } = await project.up({ allowFailure: true });
    expect([ok, output.match(/\* \w+/g), project.journal()]).toEqual([
      false,
      expect.arrayContaining(["* boards"]),
      [],
    ]);
    expect(output).not.toContain("* hooks");

    shelf(NEW, { boards: [{ label: "b", finish: "oak" }], hooks: hooks("b") });
    const { state } = await project.up();
    expect([project.journal(), state.resource("shelf").outputs.boards]).toEqual([
      ["2.0.0 update"],
      [{ label: "b", finish: "oak" }],
    ]);
  },
);

test.runIf(LONG)(
  "moving to tfmux's own SDK keeps a property that the static package names in its own way",
  async () => {
    const project = await staticProject();
    project.setResources(OLD, { server: { type: "shop:Server", properties: { size: "s" } } });
    const { id } = (await project.up()).state.resource("server");
    const stack = JSON.parse(await project.exportStack());
    for (const { outputs = {} } of stack.deployment.resources) delete outputs.__pulumi_raw_state_delta;
    await project.importStack(stack);
    project.write("stack.json", stack);
    await project.tfmux(["init", "--from-state", "stack.json"]);
    const manifest = parse(project.read("tfmux.yaml"));
    expect(manifest.resources.shop_server.renamed).toEqual({ name: "server_name", code: "filename" });

    project.write(
      "shop.js",
      `import { defineProvider, t } from "tfmux";
     const schema = { id: t.string().computed(), server_name: t.string().required().forceNew(), filename: t.string(), size: t.string() };
     export default defineProvider({}).resource("shop_server", { schema, create: () => ({ id: "another" }) });`,
    );
    await project.useManifest({
      ...manifest,
      version: "1.1.0",
      providers: { shop: { import: "./shop.js" } },
    });
    project.setProgram({ resources: { server: { type: "shop:Server", properties: { size: "s" } } } });
    const { ops, state } = await project.up();
    expect([ops.server, state.resource("server").outputs]).toMatchObject(["update", { id, serverName: id }]);
  },
);
