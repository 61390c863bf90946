import { describe, expect, test } from "vitest";
import { block } from "../../../test/support/members.js";
import { boolType, fromPlain, listOf, parseJson, stringType, toPlain, unknown } from "../../cty/index.js";
import { createMuxer } from "../../muxer/index.js";
import { decodeConfig, emptyBlock, KINDS } from "../../schema/index.js";
import { ABSENT, NO_PRIVATE } from "../../shim/index.js";
import { createMuxedProvider } from "../muxed-provider.js";

const text = { type: stringType, optional: true };
const required = { type: stringType, required: true };
const rule = (nesting, more) => ({ nesting, block: block({ port: text, ...more }) });
const BLOCKS = {
  old: block(
    { name: required, zones: { type: listOf(stringType), optional: true }, flag: text },
    { rule: rule("list") },
  ),
  new: block(
    { name: text, region: text, flag: { type: boolType, optional: true } },
    { rule: rule("single", { note: text }) },
  ),
};
const identity = { version: 0, block: block({ name: required }) };

/** Two releases that echo what they are given. The alias `v1` picks the old one. */
async function serve(alias, { keys = ["old", "new"], owner = "new", rules = [], found } = {}) {
  const calls = [];
  const members = keys.map((key) => {
    const things = () => new Map([["x_thing", { version: key === "old" ? 1 : 2, block: BLOCKS[key] }]]);
    const schema = {
      ...Object.fromEntries(KINDS.map((kind) => [kind, new Map()])),
      provider: { version: 0, block: emptyBlock },
      resources: things(),
      dataSources: things(),
      ephemeralResources: things(),
      identities: new Map(key === "new" ? [["x_thing", identity]] : []),
      capabilities: { moveResourceState: true },
    };
    async function call(name, request) {
      if (request.type) calls.push({ key, name, ...request });
      const known = (json) => new Map([...parseJson(json)].filter(([one]) => one === "name"));
      const given = request.json ? known(request.json) : fromPlain({ name: "n" });
      const state =
        request.planned?.state ??
        request.proposed ??
        request.config ??
        decodeConfig(BLOCKS[key], given).value;
      const imported = [{ ...ABSENT, type: "x_thing", state: found ?? state }];
      return {
        ...ABSENT,
        private: Buffer.from("{}"),
        state,
        result: state,
        imported,
        requiresReplace: [],
        legacy: false,
        diagnostics: [],
      };
    }
    const release = { address: "example.com/acme/x", version: key, fingerprint: key };
    const layers = key === "old" ? { serves: ["v1"] } : {};
    return { key, release, schema, provider: { call }, configKey: "index", layers };
  });
  const kinds = ["resources", "dataSources", "ephemeralResources"];
  const muxer = createMuxer({
    members,
    rules: [...kinds.map((kind) => ({ kind, pattern: "*", provider: owner })), ...rules],
  });
  const provider = createMuxedProvider(muxer, { address: "example.com/acme/x", checks: true });
  if (alias !== undefined) await provider.call("configure", { config: new Map([["tfmux_alias", alias]]) });
  const served = (await provider.schema()).resources.get("x_thing");
  const config = (data) => decodeConfig(served.block, data instanceof Map ? data : fromPlain(data)).value;
  const call = (name, request) => provider.call(name, { type: "x_thing", ...request });
  const plan = (data) => call("plan", { prior: ABSENT, config: config(data), proposed: config(data) });
  return { calls, served, config, call, plan, provider };
}
const said = ({ diagnostics }) =>
  diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n");

test("a type has the arguments of each release, and the highest schema version of those that may serve", async () => {
  const { served } = await serve();
  expect([...served.block.attributes.keys()].sort()).toEqual([
    "flag",
    "name",
    "region",
    "tfmux_release",
    "zones",
  ]);
  expect(served.version).toBe(2);
  const pinned = (await serve(null, { owner: "old" })).served;
  expect([pinned.version, pinned.block.attributes.get("name").required]).toEqual([1, true]);
});

test.each([
  [null, "new"],
  ["v1", "old"],
])("under the alias %s, every kind of call reaches %s in its own shape", async (alias, key) => {
  const { call, calls, config, plan } = await serve(alias);
  const data = { name: "n", flag: true, rule: { port: "80" } };
  const planned = await plan(data);
  const answers = [
    (await call("apply", { prior: null, config: config(data), planned })).state,
    (await call("readDataSource", { config: config(data) })).state,
    (await call("openEphemeral", { config: config(data) })).result,
  ];
  for (const answer of answers) expect(toPlain(answer)).toMatchObject({ ...data, region: null, zones: null });
  const { imported } = await call("import", { id: "n", identity: null });
  expect(imported[0].state.get("tfmux_release")).toContain(`acme/x ${key}`);
  expect(new Set(calls.map((one) => one.key))).toEqual(new Set([key]));
  expect(toPlain(calls[0].config)).toEqual(
    key === "old"
      ? { name: "n", zones: null, flag: "true", rule: [{ port: "80" }] }
      : { name: "n", region: null, flag: true, rule: { port: "80", note: null } },
  );
});

describe("an argument that the serving release lacks", () => {
  test("is tolerated while it is empty", async () => {
    const { plan } = await serve(null);
    expect(await plan({ zones: [] })).toMatchObject({ diagnostics: [], legacy: true });
    expect(await plan({})).toMatchObject({ diagnostics: [], legacy: false });
  });

  test.each([
    [null, { zones: ["a"] }, /served by acme\/x new.*has no "zones"; acme\/x old/],
    ["v1", { name: "n", rule: { note: "x" } }, /served by acme\/x old.*has no "rule.note"; acme\/x new/],
    [null, new Map([["zones", unknown]]), /not known yet/],
  ])("is refused by name once it is set", async (alias, data, message) => {
    const { plan, calls } = await serve(alias);
    expect([said(await plan(data)), calls]).toEqual([expect.stringMatching(message), []]);
  });

  test("is valid before the alias is known if any release takes all that is set", async () => {
    const { call, config } = await serve();
    const validate = async (data) => said(await call("validateResource", { config: config(data) }));
    expect(await validate({ name: "n", zones: ["a"] })).toBe("");
    expect(await validate({ name: "n", zones: ["a"], region: "r" })).toContain("Unsupported argument");
  });
});

test("what only the serving release requires is still required", async () => {
  const { call, config } = await serve("v1");
  expect(said(await call("validateResource", { config: config({}) }))).toContain("name: a value is required");
});

test("a value that does not fit the served shape is refused, and a name of its own takes it", async () => {
  const rules = [{ kind: "resources", pattern: "x_thing_old", provider: "old", type: "x_thing" }];
  const two = decodeConfig(BLOCKS.old, fromPlain({ name: "n", rule: [{ port: "1" }, { port: "2" }] })).value;
  const { call } = await serve("v1", { rules, found: two });
  expect(said(await call("import", { id: "n", identity: null }))).toMatch(
    /"rule" is an object in acme\/x new.* a list of object in acme\/x old.*x_thing_old: \{ provider: old, type: x_thing \}/,
  );
  const named = await call("plan", { type: "x_thing_old", prior: ABSENT, config: two, proposed: two });
  expect([said(named), named.state]).toEqual(["", two]);
});

test("an upgrader gets the schema version and the attributes that its state really has", async () => {
  const old = await serve("v1");
  const { state } = await old.call("upgradeState", { version: 1, json: '{"name":"n"}' });
  const json = JSON.stringify(toPlain(state));
  const { call, calls } = await serve(null);
  const upgraded = await call("upgradeState", { version: 2, json });
  expect([calls[0].version, Object.keys(JSON.parse(calls[0].json))]).toEqual([
    1,
    ["flag", "name", "rule", "zones"],
  ]);

  const back = await old.call("upgradeState", { version: 2, json: JSON.stringify(toPlain(upgraded.state)) });
  expect(said(back)).toMatch(/cannot go back.*acme\/x new, schema version 2/);
});

test("a resource that an alias keeps behind is told, before it is saved, that the plain provider will refuse it", async () => {
  const upgrade = async (version) =>
    said(await (await serve("v1")).call("upgradeState", { version, json: '{"name":"n"}' }));
  expect(await upgrade(1)).toMatch(/is one way.*the next apply saves 2.*keep a copy/);
  const { state } = await (await serve("v1")).call("upgradeState", { version: 1, json: '{"name":"n"}' });
  const saved = { version: 2, json: JSON.stringify(toPlain(state)) };
  expect(said(await (await serve("v1")).call("upgradeState", saved))).toBe("");
});

test("a build that drops the old release stops at a resource that was still on it", async () => {
  const old = await serve("v1");
  const read = await old.call("read", {
    state: old.config({ name: "n" }),
    private: NO_PRIVATE,
    identity: null,
  });
  const { call, config } = await serve(null, { keys: ["new"] });
  expect(said(await call("read", { ...read, state: config({ name: "n" }) }))).toContain(
    "has not been upgraded",
  );
});

test("a release with no identity leaves the stored one alone, and imports by ID only", async () => {
  const { call, calls, config } = await serve("v1");
  const stored = { state: config({ name: "n" }), private: NO_PRIVATE, identity: fromPlain({ name: "n" }) };
  expect([(await call("read", stored)).identity, calls[0].identity]).toEqual([stored.identity, null]);
  expect(said(await call("import", { id: "", identity: stored.identity }))).toContain("by its `id`");
});

test("an alias that is not yet known is refused", async () => {
  await expect((await serve(unknown)).plan({})).rejects.toThrow("has to be known when planning");
});
