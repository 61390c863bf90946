import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { shop } from "../state/shop.js";
import { builtCli, runCommand, sharedEnv, tempFolder, tfmux, tools } from "../support/index.js";

const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

async function run(providers, state, args: string[] = [], resources?) {
  const folder = tempFolder();
  folder.write("tfmux.yaml", { name: "shop", version: "1.0.0", providers, resources });
  folder.write("state.json", state);
  return tfmux(["plan-upgrade", "--state", "state.json", ...args], { cwd: folder.dir, allowFailure: true });
}

const tfstate = (...resources) => ({ version: 4, lineage: "l", terraform_version: "1.11.5", resources });
const managed = (type, name, instances, provider = `example.com/acme/${type.split("_")[0]}`) => ({
  mode: "managed",
  type,
  name,
  provider: `provider["${provider}"]`,
  instances,
});
const sensitive = (name) => [[{ type: "get_attr", value: name }]];

function stack(pkg, outputs) {
  const provider = {
    urn: `urn:pulumi:s::p::pulumi:providers:${pkg}::default`,
    type: `pulumi:providers:${pkg}`,
    id: "1",
    custom: true,
  };
  const type = `${pkg}:index/disk:Disk`;
  const disk = {
    urn: `urn:pulumi:s::p::${type}::disk`,
    type,
    id: "d",
    custom: true,
    provider: `${provider.urn}::1`,
    outputs,
  };
  return { version: 3, deployment: { resources: [provider, disk] } };
}

describe("a .tfstate", () => {
  test("that is safe exits 0, with each outcome and what a refresh has to tell", async () => {
    const state = tfstate(
      {
        ...managed(
          "shop_disk",
          "a",
          [0, 1].map((index_key) => ({ index_key, attributes: { size: "1GB" } })),
        ),
        module: "module.m",
      },
      managed("shop_gate", "b", [{ attributes: { rule: [{ port: 1 }] } }]),
      managed("shop_bucket", "c", [{ attributes: { label: "c" } }]),
      managed("fw_disk", "d", [{ attributes: { id: "d", name: "d", revision: 1, size: "2GB" } }]),
      managed("other_thing", "e", [{ attributes: {} }]),
      { ...managed("shop_lookup", "f", [{ attributes: {} }]), mode: "data" },
    );
    const providers = { shop: shop(2), fw: { path: await tools.testProvider("fw", 2) } };
    const rules = { fw_disk: { exclude: true }, fw_volume: { movedFrom: ["fw_disk"] } };
    // As an editor on Windows saves it.
    const text = `\ufeff${JSON.stringify(state, null, 2).replaceAll("\n", "\r\n")}`;
    const { code, stdout } = await run(providers, text, ["--json"], rules);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      summary: { blocked: 0, coerced: 1, moved: 1, upgraded: 2, unchanged: 1 },
      resources: [
        {
          resource: "module.m.shop_disk.a[0]",
          from: { schemaVersion: 0 },
          to: { schemaVersion: 1 },
          removed: ["size"],
        },
        { resource: "module.m.shop_disk.a[1]" },
        { outcome: "coerced", coerced: ["rule"] },
        { outcome: "unchanged", needsRefresh: ["region"] },
        { outcome: "moved", to: { type: "fw_volume" } },
      ],
      otherProviders: { "example.com/acme/other": 1 },
    });
  });

  test("with a type that is gone, or a provider that fails, exits 2 and shows no secret", async () => {
    const gate = { attributes: { token: "token-marker" }, sensitive_attributes: sensitive("token") };
    const state = tfstate(
      managed("shop_gate", "a", [
        { ...gate, index_key: "x" },
        { ...gate, index_key: "y" },
      ]),
      managed("shop_disk", "b", [{ attributes: { label: "b" } }]),
      managed("shop_gone", "c\u001b[2J", [{ attributes: {} }]),
    );
    const { code, output } = await run(
      { shop: { import: resolve("test/fixtures/upgrade/crashing.js") } },
      state,
    );
    expect(code).toBe(2);
    expect(output).toMatch(/^blocked +shop_gate +2\nblocked +shop_gone +1\nunchanged +shop_disk +1$/m);
    expect(output).toContain("no client for");
    expect(output).toContain("no longer serves this type");
    expect(output).toContain("shop_old: { source: example.com/acme/shop, version: OLD_VERSION }");
    expect(output).toContain("shop_gone: { provider: shop_old }");
    expect(output).not.toContain("token-marker");
    expect(output).not.toContain("\u001b");
  });
});

test.each([
  ["encrypted secrets", stack("shop", { size: { ...SECRET, ciphertext: "v1:x" } }), "--show-secrets"],
  ["a stack of other packages", stack("aws", {}), "which belong to aws (1)"],
  ["an empty file", "\n", "it is empty"],
  ["a banner above the state", 'Logged in as marker\n{"deployment": {}}', "other text before"],
  ["UTF-16", Buffer.from('\ufeff{"marker": 1}', "utf16le").toString("latin1"), "PowerShell"],
  ["the output of `show -json`", { format_version: "1.0", terraform_version: "1.11.5" }, "from `show -json`"],
  ["text that is not JSON", '{"password": marker}', "it is not JSON"],
  [
    "a malformed instance",
    tfstate(managed("shop_disk", "a", [{ schema_version: "marker" }])),
    "resources.0.instances.0.schema_version",
  ],
])("%s is an error that says what to do, and quotes nothing", async (_, state, message) => {
  const { code, stderr, stdout } = await run({ shop: shop(2) }, state);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("marker");
});

test("every --state is read, standard input too, and a printed pin serves no more than before", async () => {
  const folder = tempFolder();
  const resources = { "*": { exclude: true }, shop_gate: {}, shop_queue: { schemaVersions: { 3: 0 } } };
  const manifest = { name: "shop", version: "1.0.0", providers: { shop: shop(2) }, resources };
  folder.write("tfmux.yaml", manifest);
  folder.write(
    "a.json",
    tfstate(managed("shop_gate", "a", [{ attributes: { rule: [{ port: 1 }, { port: 2 }] } }])),
  );
  // A build stores this type's version 0 as 4.
  const piped = folder.write(
    "b.json",
    tfstate(managed("shop_queue", "b", [{ schema_version: 4, attributes: {} }])),
  );
  const script = '"$0" "$1" plan-upgrade --state a.json --state - --json < "$2"';
  const options = { cwd: folder.dir, env: sharedEnv(), allowFailure: true };
  const { stdout } = await runCommand(
    "sh",
    ["-c", script, process.execPath, await builtCli(), piped],
    options,
  );
  const { summary, pins } = JSON.parse(stdout);
  expect(summary).toMatchObject({ blocked: 1, unchanged: 1 });

  const providers = { ...manifest.providers, shop_old: shop(1) };
  folder.write("tfmux.yaml", { ...manifest, providers, resources: { ...resources, ...pins.resources } });
  expect((await tfmux(["routes"], options)).stdout.match(/^resource\S* +shop_/gm).length).toBe(2);
});

test("stored inputs that the release no longer takes are named", async () => {
  const record = {
    format: 1,
    type: "shop_disk",
    schemaVersion: 0,
    state: '{"size":"1GB"}',
    secrets: [],
    view: {},
  };
  const state = stack("shop", { __tfmux: JSON.stringify(record) });
  state.deployment.resources[1].inputs = { label: "d", size: "1GB" };
  const { code, stdout } = await run({ shop: shop(2) }, state);
  expect([code, stdout]).toEqual([
    2,
    expect.stringMatching(/Its inputs no longer fit.*\n +there is no property "size"/),
  ]);
});

describe("init --from-state", () => {
  const init = (state) => {
    const folder = tempFolder();
    folder.write("state.json", state);
    return tfmux(["init", "--from-state", "state.json"], { cwd: folder.dir, allowFailure: true }).then(
      (result) => ({ ...result, folder }),
    );
  };

  test("names the types that it cannot map, and how to get their plugin", async () => {
    const { code, stderr } = await init(stack("absent", { id: "d" }));
    expect(code).toBe(1);
    expect(stderr).toMatch(/pulumi plugin install resource absent.*absent:index\/disk:Disk/);
  });

  test("takes the providers of a .tfstate", async () => {
    const { folder } = await init(
      tfstate(managed("random_pet", "a", [{ attributes: {} }], "registry.opentofu.org/hashicorp/random")),
    );
    expect(folder.read("tfmux.yaml")).toContain("random:\n    source: hashicorp/random");
  });
});
