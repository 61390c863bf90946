import { expect, test } from "vitest";
import { block } from "../../test/support/members.js";
import { fromPlain, stringType, toPlain } from "../cty/index.js";
import { createMuxer } from "../muxer/index.js";
import { emptyBlock, KINDS } from "../schema/index.js";
import { ABSENT } from "../shim/index.js";
import { createMuxedProvider } from "./muxed-provider.js";

const optional = { type: stringType, optional: true };
const thing = block({
  id: { ...optional, computed: true },
  arn: { type: stringType, computed: true },
  name: optional,
  note: optional,
});
const state = fromPlain({ id: "i", arn: "a", name: "n", note: "" });

/** `able` has every capability and serves `x_thing` and `x_other`; `plain` has none and serves `x_old`. */
function serve(answers = {}, rules = []) {
  const calls = [];
  const member = (key, capabilities, meta) => {
    const schema = {
      ...Object.fromEntries([...KINDS, "identities"].map((kind) => [kind, new Map()])),
      provider: { version: 0, block: emptyBlock },
      providerMeta: { version: 0, block: block({ [meta]: { type: stringType, required: true } }) },
      resources: new Map(["x_thing", "x_other"].map((name) => [name, { version: 1, block: thing }])),
      capabilities,
    };
    async function call(name, request) {
      calls.push({ key, name, ...request });
      const own = { state, private: Buffer.from("{}") };
      return { ...ABSENT, ...own, requiresReplace: [], legacy: false, diagnostics: [], ...answers[name] };
    }
    const release = { address: "example.com/acme/x", version: key, fingerprint: key };
    return { key, release, schema, provider: { call }, configKey: "index" };
  };
  const muxer = createMuxer({
    members: [
      member("able", { planDestroy: true, generateResourceConfig: true, moveResourceState: true }, "a"),
      member("plain", {}, "p"),
    ],
    rules: [
      { pattern: "x_*", provider: "able" },
      { pattern: "x_old", provider: "plain", type: "x_thing" },
      ...rules,
    ].map((rule) => ({ kind: "resources", ...rule })),
  });
  return { calls, provider: createMuxedProvider(muxer, { address: "example.com/us/mux", checks: true }) };
}

test("a destroy plan reaches only an owner that asks for one, and keeps private bytes", async () => {
  const { provider, calls } = serve();
  const destroy = { config: null, proposed: null, prior: { ...ABSENT, state, private: Buffer.from("p") } };
  expect(await provider.call("plan", { ...destroy, type: "x_old" })).toMatchObject({
    state: null,
    private: Buffer.from("p"),
  });
  expect(calls).toEqual([]);
  await provider.call("plan", { ...destroy, type: "x_thing" });
  expect(calls[0]).toMatchObject({ key: "able", name: "plan" });
});

test("a configuration is proposed for an owner that cannot propose one", async () => {
  const { provider, calls } = serve();
  const { config } = await provider.call("generateConfig", { type: "x_old", state });
  expect([toPlain(config), calls]).toEqual([{ id: null, arn: null, name: "n", note: null }, []]);
});

test("each owner gets its own part of provider_meta", async () => {
  const { provider, calls } = serve();
  expect((await provider.schema()).providerMeta.block.attributes.get("p")).toMatchObject({ required: false });
  await provider.call("read", { ...ABSENT, type: "x_old", meta: fromPlain({ a: "1", p: "2" }) });
  expect(calls).toMatchObject([{ key: "plain", type: "x_thing", meta: fromPlain({ p: "2" }) }]);
});

test("an import comes back under the served name, without objects that another owner serves", async () => {
  const imported = ["x_thing", "x_other"].map((type) => ({ ...ABSENT, type, state }));
  const run = (type) =>
    serve({ import: { imported } }).provider.call("import", { type, id: "i", identity: null });
  expect(await run("x_thing")).toMatchObject({
    imported: imported.map(({ type }) => ({ type })),
    diagnostics: [],
  });
  expect(await run("x_old")).toMatchObject({
    imported: [{ type: "x_old" }],
    diagnostics: [{ summary: "A related x_other was not imported" }],
  });
});

test.each([
  [3, 0],
  [4, 0],
  [5, 1],
  [1, 1],
])("with schemaVersions {3: 0}, stored version %i is presented as %i", async (version, presented) => {
  const { provider, calls } = serve({}, [
    { pattern: "x_thing", provider: "able", schemaVersions: [{ stored: 3, presented: 0 }] },
  ]);
  expect((await provider.schema()).resources.get("x_thing").version).toBe(5);
  await provider.call("upgradeState", { type: "x_thing", version, json: '{"id":"i"}' });
  expect(calls).toMatchObject([{ name: "upgradeState", version: presented }]);
});

test.each([
  ["x", "x_thing", { name: "upgradeState", type: "x_thing" }],
  ["other.host/us/mux", "x_thing", { name: "upgradeState", type: "x_thing" }],
  [
    "example.com/us/mux",
    "x_other",
    { name: "moveState", sourceType: "x_thing", sourceAddress: "example.com/acme/x" },
  ],
  [
    "example.com/them/y",
    "x_other",
    { name: "moveState", sourceType: "x_old", sourceAddress: "example.com/them/y" },
  ],
])(
  "a move of x_old from %s to %s reaches the target's owner under names that it knows",
  async (sourceAddress, type, call) => {
    const { provider, calls } = serve();
    await provider.call("moveState", {
      type,
      sourceAddress,
      sourceType: "x_old",
      state: { version: 1, json: "{}" },
      private: Buffer.from("{}"),
    });
    expect(calls).toMatchObject([{ key: "able", ...call }]);
  },
);

test("the provider behind an invalid plan is named, unless the engine forgives it", async () => {
  const config = fromPlain({ id: null, arn: null, name: "wanted", note: "" });
  const plan = async (legacy) =>
    (
      await serve({ plan: { legacy } }).provider.call("plan", {
        type: "x_old",
        config,
        proposed: config,
        prior: ABSENT,
      })
    ).diagnostics;
  expect(await plan(true)).toEqual([]);
  expect(await plan(false)).toMatchObject([
    {
      severity: "warning",
      summary: 'The invalid plan came from the provider "plain" (acme/x plain)',
      detail: expect.stringContaining("in: name."),
    },
  ]);
});

test("a stamp of the first format is taken off a provider that cannot read it", async () => {
  const by = ["example.com/acme/x", "able", "able", "x_thing"];
  const first = Buffer.from(JSON.stringify([1, "", by, { name: "digest" }, null])).toString("base64");
  const read = async (answer) => {
    const { provider } = serve({ read: { private: ABSENT.private, ...answer } });
    const request = { ...ABSENT, type: "x_thing", state, private: Buffer.from(`{"tfmux":"${first}"}`) };
    return Buffer.from((await provider.call("read", request)).private).toString();
  };
  expect(await read({})).toBe("");
  const complaint = { severity: "warning", summary: "invalid character 'f' in literal true" };
  expect(await read({ diagnostics: [complaint] })).toContain("tfmux");
});
