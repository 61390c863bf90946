import { rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { shop, takeJournal } from "../state/shop.js";
import { mirrorProvider, pulumiProject, tools } from "../support/index.js";

const SIZE = "31337GB";

async function manifest(release: 1 | 2) {
  const [random, tls] = release === 1 ? ["3.1.0", "3.1.0"] : ["3.9.0", "4.3.0"];
  await Promise.all([mirrorProvider("random", random), mirrorProvider("tls", tls)]);
  const providers = {
    random: { source: "hashicorp/random", version: random },
    tls: { source: "hashicorp/tls", version: tls },
    sdk: { path: await tools.testProvider("sdk", release) },
    fw: { path: await tools.testProvider("fw", release) },
    shop: shop(release),
  };
  return { name: "acme", version: "1.0.0", providers };
}

function program(release: 1 | 2) {
  const old = release === 1;
  const size = old ? { size: "10GB" } : { gigabytes: 10 };
  const of = (token, properties, options?) => ({ type: `acme:${token}`, properties, options });
  const resources = {
    password: of("random/password:Password", { length: 20 }),
    string: of("random/string:String", { length: 8 }),
    pet: of("random/pet:Pet", {}),
    key: of("tls/privateKey:PrivateKey", { algorithm: "ECDSA", ecdsaCurve: "P256" }),
    sdkDisk: of("sdk/disk:Disk", { name: "sdkDisk", ...size }),
    fwDisk: of("fw/disk:Disk", { name: "fwDisk", ...size }),
    object: of("fw/object:Object", { name: "object", value: "v" }),
    volume: old
      ? of("fw/disk:Disk", { name: "volume", ...size })
      : of("fw/volume:Volume", { name: "volume", ...size }, { aliases: [{ type: "acme:fw/disk:Disk" }] }),
    secretDisk: of("shop/disk:Disk", {
      label: "secretDisk",
      ...(old ? { size: { "fn::secret": SIZE } } : { gigabytes: { "fn::secret": 31337 } }),
    }),
    ...(old && { dropped: of("shop/disk:Disk", { label: "dropped", size: "5GB" }) }),
    noRule: of("shop/gate:Gate", { label: "noRule" }),
    oneRule: of("shop/gate:Gate", { label: "oneRule", rules: [{ port: 80 }] }),
    bucket: of("shop/bucket:Bucket", { label: "bucket" }),
  };
  return { resources, outputs: old ? {} : { fingerprint: "${key.publicKeyFingerprintSha256}" } };
}

describe("an upgrade of five providers in one step", () => {
  let project, before, preview, upgraded, journal, remote, settled, checkpoint, destroyed;
  const remoteFiles = () =>
    ["sdkDisk", "fwDisk", "object", "volume"].map((name) => project.read(`remote/${name}.json`));

  beforeAll(async () => {
    project = await pulumiProject({ manifest: await manifest(1), program: program(1) });
    before = (await project.up()).state;
    remote = { before: remoteFiles() };
    takeJournal(project);

    rmSync(project.path("tfmux.lock.json"));
    await project.useManifest(await manifest(2));
    project.setProgram(program(2));
    preview = await project.preview();
    takeJournal(project);
    upgraded = await project.up();
    journal = takeJournal(project);
    remote.after = remoteFiles();
    checkpoint = project.checkpoint();
    settled = await project.preview();
    destroyed = { ...(await project.destroy()), journal: takeJournal(project) };
  });

  const outputs = (name) => upgraded.state.resource(name).outputs;
  const record = (name) => JSON.parse(outputs(name).__tfmux);

  test("replaces nothing and writes nothing, and the next preview is empty", () => {
    const { dropped, ...ops } = upgraded.ops;
    expect(Object.values(ops).filter((op) => op !== "same" && op !== "update")).toEqual([]);
    for (const name of Object.keys(ops))
      expect(upgraded.state.resource(name).id).toBe(before.resource(name).id);
    expect(remote.after).toEqual(remote.before);
    expect(journal.filter(({ call, label }) => call !== "read" && label !== "dropped")).toEqual([]);
    expect(new Set(Object.values(settled.ops))).toEqual(new Set(["same"]));
    expect(settled.warnings.join()).not.toMatch(/reshaped|edited/);
  });

  test("with no change of schema, there is nothing to do", () => {
    expect([upgraded.ops.pet, upgraded.ops.object]).toEqual(["same", "same"]);
  });

  test("random passwords and strings keep their values, and their state is saved", () => {
    for (const name of ["password", "string"]) {
      expect(outputs(name).result).toBe(before.resource(name).outputs.result);
    }
    expect(outputs("password").bcryptHash).toMatch(/^\$2a\$/);
    expect(record("password")).toMatchObject({ schemaVersion: 3, provider: { version: "3.9.0" } });
  });

  test("the program sees a new output in the same run", () => {
    expect(upgraded.outputs.fingerprint).toMatch(/^SHA256:/);
    expect(outputs("key").privateKeyPem).toBe(before.resource("key").outputs.privateKeyPem);
  });

  test("the preview says from which release to which, and that nothing remote changes", () => {
    expect(preview.step("password")).toMatchObject({ op: "update", detailedDiff: {} });
    expect(preview.diagnostics.find(({ name }) => name === "password").message).toMatch(
      /hashicorp\/random 3\.1\.0 to 3\.9\.0; nothing remote changes/,
    );
  });

  test.each(["sdkDisk", "fwDisk"])(
    "a real upgrader makes up for a renamed and retyped field of %s",
    (name) => {
      expect(outputs(name)).toMatchObject({ gigabytes: 10, revision: 1, __meta: '{"schema_version":"1"}' });
      expect(JSON.parse(record(name).state)).not.toHaveProperty("size");
      expect(outputs(name).size).toBe("10GB");
    },
  );

  test("a delete gets upgraded state, in that step or later", () => {
    expect(journal).toContainEqual({ release: 2, call: "delete", label: "dropped", state: { gigabytes: 5 } });
    expect(destroyed.journal).toContainEqual(
      expect.objectContaining({ call: "delete", state: { gigabytes: 31337 } }),
    );
    expect(destroyed.state.resources).toEqual([]);
  });

  test("a secret stays one under its new name", () => {
    expect(upgraded.state.resource("secretDisk").secrets).toContain("outputs.gigabytes");
    expect(checkpoint + preview.output + upgraded.output).not.toMatch(/\b31337/);
  });

  test("a resource that is aliased to a type which accepts it is moved", () => {
    expect(record("volume").type).toBe("fw_volume");
    expect(outputs("volume")).toMatchObject({ gigabytes: 10, revision: 1 });
  });

  test("a list that became one object is null or that object, with a warning", () => {
    expect(["noRule", "oneRule"].map((name) => JSON.parse(record(name).state).rule)).toEqual([
      null,
      { port: 80 },
    ]);
    expect(upgraded.diagnostics).toContainEqual(
      expect.objectContaining({
        name: "oneRule",
        severity: "warning",
        message: expect.stringContaining("rule: a list became its one item"),
      }),
    );
  });

  test("an attribute that only a read fills in causes a read, not a replacement", () => {
    expect(journal.filter(({ call }) => call === "read").map(({ label }) => label)).toContain("bucket");
    expect(outputs("bucket").region).toBe("north");
  });
});

test("one instance moves by itself, from a clone on the old release", async () => {
  const project = await pulumiProject({
    manifest: {
      name: "shop",
      version: "1.0.0",
      providers: { old: shop(1), new: shop(2) },
      resources: { "shop_*": { provider: "new" }, shop_disk_v1: { provider: "old", type: "shop_disk" } },
    },
  });
  const clone = "shop:index/diskV1:DiskV1";
  const [stays, moves] = ["stays", "moves"].map((label) => ({
    type: clone,
    properties: { label, size: "10GB" },
  }));
  project.setProgram({ resources: { stays, moves } });
  await project.up();
  takeJournal(project);

  const moved = {
    type: "shop:index/disk:Disk",
    properties: { label: "moves", gigabytes: 10 },
    options: { aliases: [{ type: clone }] },
  };
  project.setProgram({ resources: { stays, moves: moved } });
  const { ops, state } = await project.up();
  expect(ops).toEqual({ stays: "same", moves: "update" });
  expect(state.resource("moves").outputs.gigabytes).toBe(10);
  expect(state.resource("stays").outputs.size).toBe("10GB");
  expect(takeJournal(project).map(({ call }) => call)).toEqual(["read"]);
});

test("a set member that is deleted from exported outputs gives a warning, and the edit wins", async () => {
  const group = { type: "shop:index/group:Group", properties: { label: "group", members: ["a", "b"] } };
  const manifest = { name: "shop", version: "1.0.0", providers: { shop: shop(1) } };
  const project = await pulumiProject({ manifest, program: { resources: { group } } });
  await project.up();
  takeJournal(project);

  const stack = JSON.parse(await project.exportStack());
  stack.deployment.resources.find(({ type }) => type === group.type).outputs.members = ["a"];
  await project.importStack(stack);
  const { warnings, state } = await project.up();
  expect(warnings.join()).toContain("outputs were edited: members");
  expect(takeJournal(project)).toEqual([
    { release: 1, call: "update", label: "group", state: { member: ["a"] } },
  ]);
  expect(state.resource("group").outputs.members).toEqual(["a", "b"]);
});
