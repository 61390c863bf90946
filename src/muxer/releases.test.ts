import { expect, test } from "vitest";
import { block, fakeMuxer } from "../../test/support/members.js";
import { fromPlain, stringType } from "../cty/index.js";
import { policyOf } from "../gate/index.js";
import { nestedType } from "../schema/index.js";

const text = { type: stringType, optional: true };
const proxy = (attributes, maxItems) => ({ proxy: { nesting: "list", maxItems, block: block(attributes) } });
const NEW = block({ account: text, region: text, retry_mode: text }, proxy({ url: text, user: text }, 1));
const OLD = block({ account: text, region: text, legacy: text }, proxy({ url: text }));

/** `x_a` is served by release 2.0.0, and `x_b` is pinned to 1.0.0. */
function pinned({ x = {}, old = {}, address = "x", ...manifest } = {}) {
  const resources = ["x_a", "x_b"];
  return fakeMuxer(
    {
      x: { resources, config: NEW, address: "x", version: "2.0.0", settings: { configKey: "x", ...x } },
      old: { resources, config: OLD, address, settings: { configKey: "x", ...old } },
    },
    { resources: { "x_*": { provider: "x" }, x_b: { provider: "old" } }, ...manifest },
  );
}

async function received({ muxer, calls }, program = {}, type = "x_b") {
  expect(muxer.checkConfig(fromPlain(program))).toEqual([]);
  muxer.configure(fromPlain(program));
  await muxer.target("resources", type).call("read", {});
  return calls.findLast(({ name }) => name === "configure").config;
}

const sandbox = { account: "sandbox" };
const aliases = { sandbox: { config: { x: sandbox } } };
const picked = { tfmux_alias: "sandbox" };
const prod = { config: { account: "prod" } };

test.each([
  ["the provider's config", { x: { config: sandbox } }, {}],
  ["an alias", { aliases }, picked],
  ["an alias, over a config that was copied to it", { x: prod, old: prod, aliases }, picked],
  ["an alias, although its address differs", { aliases, address: "fork" }, picked],
  ["the program", {}, { x: sandbox }],
  ["the program, under another configuration key", { old: { configKey: "v1" } }, { x: sandbox }],
  ["its own config, over the shared one", { x: prod, old: { config: sandbox } }, {}],
])("a pinned release gets the account of %s", async (_, manifest, program) => {
  expect(await received(pinned(manifest), program)).toMatchObject(sandbox);
});

test("a block is given to each release in its own shape", async () => {
  expect(await received(pinned(), { x: { proxy: { url: "u" } } })).toMatchObject({ proxy: [{ url: "u" }] });
});

test.each([
  [{ x: { config: { retry_mode: "fast" } } }, "old", "retry_mode"],
  [{ x: { config: { proxy: { url: "u", user: "me" } } } }, "old", "proxy.user"],
  [{ aliases: { sandbox: { config: { x: { retry_mode: "fast" } } } } }, "old", "retry_mode"],
  [{ aliases: { sandbox: { config: { old: sandbox } } } }, "x", "account"],
  [{ old: { config: { legacy: "yes" } } }, "x", "legacy"],
])(
  "%j would reach one release only, and is refused with an edit that works",
  async (manifest, key, setting) => {
    expect(() => pinned(manifest)).toThrow(`add \`without: [${setting}]\` to the provider "${key}"`);
    const edited = pinned({ aliases, ...manifest, [key]: { ...manifest[key], without: [setting] } });
    await received(edited, picked, "x_a");
    await received(edited, picked, "x_b");
  },
);

test("a program's setting that a release lacks fails that release's resources before it starts", async () => {
  const program = { x: { retry_mode: "fast" } };
  const fake = pinned();
  await expect(received(fake, program)).rejects.toThrow("`without: [retry_mode]`");
  expect(fake.calls).toEqual([]);
  expect(await received(fake, program, "x_a")).toMatchObject(program.x);
  expect(await received(pinned({ old: { without: ["retry_mode"] } }), program)).toMatchObject({
    account: null,
  });
});

test("a version allows the step to that release and to no other", () => {
  const allowed = (upgradeUpdate) =>
    ["x_a", "x_b"].map((type) => {
      const { muxer } = pinned({
        resources: { "x_*": { upgradeUpdate }, x_a: { provider: "x" }, x_b: { provider: "old" } },
      });
      return policyOf(muxer.target("resources", type)).upgradeUpdate;
    });
  expect(["1.0.0", "2.0.0", "3.0.0", "allow", "error"].map(allowed)).toEqual([
    [false, true],
    [true, false],
    [false, false],
    [true, true],
    [false, false],
  ]);
  for (const wrong of [2, "2.0", "alow"]) expect(() => allowed(wrong)).toThrow("such as 6.46.0");
});

test("with `main`, a program writes the earlier release's blocks, and the newest gets them as attributes", async () => {
  const exec = block({ command: text });
  const nested = (inner) => {
    const shape = { nesting: "single", block: inner };
    return { optional: true, nested: shape, type: nestedType(shape) };
  };
  const one = (inner) => ({ nesting: "list", maxItems: 1, block: inner });
  const fake = () =>
    fakeMuxer(
      {
        x: {
          resources: ["x_a"],
          config: block({ cluster: nested(block({ host: text, exec: nested(exec) })) }),
          version: "3.0.0",
          settings: { configKey: "index" },
        },
        old: {
          config: block({}, { cluster: one(block({ host: text }, { exec: one(exec) })) }),
          address: "x",
          settings: { configKey: "index", main: true },
        },
      },
      {},
      { hcl: true },
    );
  expect(fake().muxer.configBlock.blocks.has("cluster")).toBe(true);
  for (const [cluster, expected] of [
    [[], null],
    [[{ host: "h", exec: [] }], { host: "h", exec: null }],
    [[{ host: null, exec: [{ command: "c" }] }], { host: null, exec: { command: "c" } }],
  ])
    expect(await received(fake(), { cluster }, "x_a")).toEqual({ cluster: expected });
});
