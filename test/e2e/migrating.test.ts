import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { link } from "../../src/testing/files.js";
import { mirrorProvider, pulumiProject, tools } from "../support/index.js";

const managed = ({ resources }) => resources.filter(({ type }) => !type.startsWith("pulumi:"));
const ids = (state) => Object.fromEntries(managed(state).map(({ name, id }) => [name, id]));
const harmful = ({ ops }) => Object.entries(ops).filter(([, op]) => op !== "same" && op !== "update");
const plugins = ({ resources }) =>
  new Set(
    resources
      .filter(({ type }) => type.startsWith("pulumi:providers:"))
      .map(({ inputs }) => inputs.__internal.name),
  );

async function initFromState(project) {
  project.write("stack.json", await project.exportStack());
  const { stdout } = await project.tfmux(["init", "--from-state", "stack.json"]);
  return { notes: stdout, manifest: parse(project.read("tfmux.yaml")) };
}

describe("a stack that the dynamic bridge made", () => {
  test("moves in with its program unchanged, and back: the example", async () => {
    const example = (name) => readFileSync(join("examples/migrating", name), "utf8");
    await mirrorProvider("random", "3.9.0");
    const project = await pulumiProject({ program: example("Main.yaml") });
    await project.usePeer("random", "3.9.0");
    const made = await project.up();

    const { manifest } = await initFromState(project);
    expect(manifest).toEqual(parse(example("tfmux.yaml")));
    await project.useManifest(manifest);
    const adopted = await project.up();
    expect([harmful(adopted), adopted.warnings, adopted.outputs]).toEqual([[], [], made.outputs]);
    expect(plugins(adopted.state)).toEqual(new Set(["tfmux"]));
    expect(JSON.parse(adopted.state.resource("login").outputs.__tfmux).schemaVersion).toBe(3);

    await project.usePeer("random", "3.9.0");
    const returned = await project.up();
    expect([harmful(returned), returned.outputs]).toEqual([[], made.outputs]);
    expect(plugins(returned.state)).toEqual(new Set(["terraform-provider"]));
    const { result, bcryptHash } = made.state.resource("login").outputs;
    const refreshed = await project.refresh();
    expect(harmful(refreshed)).toEqual([]);
    expect(refreshed.state.resource("login").outputs).toMatchObject({ result, bcryptHash });
  });

  test("moves into one package while its providers are upgraded, keeping IDs, names and private bytes", async () => {
    const [sdk, fw] = await Promise.all([tools.testProvider("sdk"), tools.testProvider("fw")]);
    await Promise.all([
      mirrorProvider("random", "3.1.0"),
      mirrorProvider("random", "3.9.0"),
      mirrorProvider("sdk", "1.0.0", sdk),
      mirrorProvider("fw", "1.0.0", fw),
    ]);
    const project = await pulumiProject();
    await project.usePeer("random", "3.1.0");
    await project.usePeer("sdk", "1.0.0", sdk);
    await project.usePeer("fw", "1.0.0", fw);
    const program = (token, size, value) => ({
      resources: {
        password: { type: token("random", "password:Password"), properties: { length: 20 } },
        disk: { type: token("sdk", "disk:Disk"), properties: size },
        blocks: {
          type: token("sdk", "blocks:Blocks"),
          properties: { one: { value: "a" }, sets: [{ value: "b" }, { value: "c" }] },
        },
        attributes: {
          type: token("fw", "attributes:Attributes"),
          properties: { anything: { a: [1] }, tags: { k: { "fn::secret": "tag-marker" } } },
        },
        object: { type: token("fw", "object:Object"), properties: { value } },
      },
    });
    project.setProgram(program((pkg, name) => `${pkg}:index/${name}`, { size: "10GB" }, "one"));
    const made = (await project.up()).state;

    const { manifest, notes } = await initFromState(project);
    expect(notes).toContain("sdk:index/disk:Disk -> tf:sdk/disk:Disk");
    manifest.providers.random.version = "3.9.0";
    manifest.providers.sdk = { path: await tools.testProvider("sdk", 2) };
    await project.useManifest(manifest);

    project.setProgram(program((pkg, name) => `tf:${pkg}/${name}`, { gigabytes: 10 }, "two"));
    const adopted = await project.up();
    const outputs = (name) => adopted.state.resource(name).outputs;
    expect([harmful(adopted), ids(adopted.state)]).toEqual([[], ids(made)]);
    expect(outputs("password").result).toBe(made.resource("password").outputs.result);
    expect(outputs("disk")).toMatchObject({
      name: expect.stringMatching(/^disk-[0-9a-f]{7}$/),
      gigabytes: 10,
    });
    // Only the object was changed, and its provider refuses an update without its private bytes.
    expect(["disk", "blocks", "attributes", "object"].map((name) => outputs(name).revision)).toEqual([
      1, 1, 1, 2,
    ]);
    expect(project.checkpoint()).not.toContain("tag-marker");
    expect(new Set(Object.values((await project.preview()).ops))).toEqual(new Set(["same"]));
  });
});

test("a stack that a static provider made moves in, with and without a raw-state delta", async () => {
  const project = await pulumiProject();
  const plugin = join(project.env.PULUMI_HOME, "plugins/resource-sdk-v1.0.0/pulumi-resource-sdk");
  link(await tools.staticProvider(), plugin);
  mkdirSync(project.path("remote"));
  project.setConfig({ "sdk:dir": project.path("remote") });
  const each = (suffix, [disk, object], size) => ({
    [`disk${suffix}`]: { type: disk, properties: size },
    [`object${suffix}`]: { type: object, properties: { name: `object${suffix}`, value: "v" } },
    [`blocks${suffix}`]: {
      type: "sdk:index/blocks:Blocks",
      properties: { one: { value: "a" }, lists: [{ value: "b" }] },
    },
  });
  const both = (tokens, size) => ({
    resources: { ...each("Old", tokens, size), ...each("New", tokens, size) },
  });
  const tokens = ["sdk:storage/disk:Disk", "sdk:storage/bucketObject:BucketObject"];
  project.setProgram(both(tokens, { size: "10GB" }));
  const made = (await project.up()).state;
  // Earlier releases of the bridge left no delta.
  const stack = JSON.parse(await project.exportStack());
  for (const { urn, outputs } of stack.deployment.resources)
    if (urn.endsWith("Old")) delete outputs.__pulumi_raw_state_delta;
  await project.importStack(stack);
  expect(made.resource("diskNew").outputs).toHaveProperty("__pulumi_raw_state_delta");

  const { manifest } = await initFromState(project);
  expect(manifest.resources).toMatchObject({
    sdk_disk: { previousTokens: [tokens[0]] },
    sdk_object: { previousTokens: [tokens[1]] },
  });
  await project.useManifest({ ...manifest, providers: { sdk: { path: await tools.testProvider("sdk") } } });
  project.setProgram(both(["sdk:index/disk:Disk", "sdk:index/object:Object"], { size: "10GB" }));
  const adopted = await project.up();
  expect([harmful(adopted), ids(adopted.state)]).toEqual([[], ids(made)]);
  for (const { outputs } of managed(adopted.state))
    expect(outputs).toMatchObject({ revision: 1, __tfmux: expect.any(String) });
  expect(manifest.resources.sdk_disk.replace).toBeUndefined();
  // The classic bridge keeps the provider's timeouts in __meta, and they are still its private data.
  const { private: bytes } = JSON.parse(adopted.state.resource("objectOld").outputs.__tfmux);
  expect(Buffer.from(bytes, "base64").toString()).toContain('"delete":420000000000');

  await project.destroy();
  expect(Object.values(ids(made)).filter((id) => existsSync(project.path(`remote/${id}.json`)))).toEqual([]);
});
