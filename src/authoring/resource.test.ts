import { describe, expect, test } from "vitest";
import { drive } from "../../test/fixtures/providers/drive.js";
import { BigNumber, Dynamic, fromPlain, listOf, stringType, toPlain, unknown } from "../cty/index.js";
import { NO_PRIVATE } from "../shim/index.js";
import type { ResourceDefinition } from "./definition.js";
import type { Fields } from "./field.js";
import { defineProvider, t } from "./index.js";

const providerOf = <M extends Fields, I extends Fields>(definition: ResourceDefinition<M, I>) =>
  defineProvider().resource("x_a", definition).create();
const resource = <M extends Fields, I extends Fields>(definition: ResourceDefinition<M, I>) =>
  drive(providerOf(definition), "x_a");
const error = (summary: string, path?: unknown[]) => ({ severity: "error", summary, ...(path && { path }) });
const id = t.string().computed();

describe("plans", () => {
  const note = resource({
    schema: {
      id,
      revision: t.number().recomputed(),
      zone: t.string().optional().computed(),
      name: t.string().required().forceNew(),
      size: t.number().default(1),
      token: t.string().writeOnly(),
    },
    create: ({ config }) => ({ id: `${config.size}/${config.token}`, revision: 1, zone: config.zone ?? "a" }),
    update: ({ prior }) => ({ revision: prior.revision + 1 }),
  });

  test("a create has defaults, unknown computed attributes, and write-only values in its config alone", async () => {
    const { plan, apply } = await note;
    const given = { name: "n", token: "s" };
    const fixed = { name: "n", size: 1, token: null };
    expect((await plan(given)).values).toEqual({ ...fixed, id: unknown, revision: unknown, zone: unknown });
    expect((await apply(given)).values).toEqual({ ...fixed, id: "1/s", revision: 1, zone: "a" });
  });

  test("only a change recomputes, and only a forceNew change replaces", async () => {
    const { plan, apply } = await note;
    const made = await apply({ name: "n", size: 2, zone: "b" });
    expect((await plan({ name: "n", size: 2, token: "other" }, made)).state).toEqual(made.state);
    const reset = await plan({ name: "n" }, made);
    expect(reset.values).toMatchObject({ id: "2/null", revision: unknown, zone: "b", size: 1 });
    expect(reset.requiresReplace).toEqual([]);
    expect((await apply({ name: "n" }, made)).values.revision).toBe(2);
    expect((await plan({ name: unknown }, made)).requiresReplace).toEqual([["name"]]);
  });

  test("without update, every change replaces", async () => {
    const { plan, apply } = await resource({ schema: { a: t.string(), b: t.string() }, create() {} });
    expect((await plan({ a: "1", b: "2" }, await apply({ a: "1" }))).requiresReplace).toEqual([["b"]]);
  });

  const member = { id, key: t.string().forceNew(), port: t.number().default(80) };
  const held = {
    single: (a: object) => a,
    group: (a: object) => a,
    list: (a: object) => [a],
    set: (a: object) => [a],
    map: (a: object) => ({ k: a }),
  };
  test.each([
    ["block", "single", ["rule", "key"]],
    ["block", "group", ["rule", "key"]],
    ["block", "list", ["rule", 0, "key"]],
    ["block", "set", ["rule"]],
    ["block", "map", ["rule", { key: "k" }, "key"]],
    ["nested", "single", ["rule", "key"]],
    ["nested", "list", ["rule", 0, "key"]],
    ["nested", "set", ["rule"]],
    ["nested", "map", ["rule", { key: "k" }, "key"]],
  ] as const)("rules hold inside a %s %s", async (kind, nesting, forced) => {
    const hold = held[nesting];
    const { plan, apply } = await resource({
      schema: { rule: t[kind](nesting as "list", member) },
      create: () => ({ rule: hold({ id: "r", key: "a", port: 80 }) as never }),
      update() {},
    });
    const rule = hold({ key: "a" });
    expect((await plan({ rule })).values).toEqual({ rule: hold({ id: unknown, key: "a", port: 80 }) });
    const made = await apply({ rule });
    expect((await plan({ rule }, made)).state).toEqual(made.state);
    expect((await plan({ rule: hold({ key: "a", port: 81 }) }, made)).requiresReplace).toEqual([]);
    expect((await plan({ rule: hold({ key: "b" }) }, made)).requiresReplace).toEqual([forced]);
    expect((await plan({}, made)).requiresReplace).toEqual([forced]);
  });

  test("set members keep their computed values in any order, also when one sets a computed attribute", async () => {
    const { plan, apply } = await resource({
      schema: { rule: t.block("set", { id, key: t.string(), zone: t.string().optional().computed() }) },
      create: ({ config }) => ({
        rule: config.rule.map((r) => ({ ...r, id: `${r.key}${r.zone}`, zone: r.zone ?? "z" })),
      }),
      update() {},
    });
    const rules = [{ key: "a" }, { key: "a", zone: "1" }, { key: "a", zone: "2" }, { key: "b" }];
    const made = await apply({ rule: rules });
    expect((await plan({ rule: [...rules.toReversed(), { key: "c" }] }, made)).values.rule).toEqual([
      ...(made.values.rule as object[]).toReversed(),
      { id: unknown, key: "c", zone: unknown },
    ]);
  });

  test("the hook can cancel an update, cause one, and force a replacement", async () => {
    const { plan, apply } = await resource({
      schema: { name: t.string().required(), size: t.number().default(5), revision: t.number().recomputed() },
      plan({ prior, planned, replace, warn }) {
        warn("planned");
        if (prior && Number(planned.size) < prior.size) replace("size");
        return prior?.name === String(planned.name).toLowerCase() ? { name: prior.name } : {};
      },
      create: () => ({ revision: 1 }),
      update: () => ({ revision: 2 }),
    });
    const made = await apply({ name: "a" });
    expect((await plan({ name: "A" }, made)).state).toEqual(made.state);
    expect(await plan({ name: "A", size: 4 }, made)).toMatchObject({
      values: { name: "a", revision: unknown },
      requiresReplace: [["size"]],
      diagnostics: [{ severity: "warning", summary: "planned" }],
    });
  });
});

describe("values", () => {
  test("every type comes back exactly when a function echoes it", async () => {
    const { apply } = await resource({
      schema: {
        big: t.bigNumber(),
        set: t.set(t.bool()),
        map: t.map(t.tuple([t.string(), t.object({ n: t.number() })])),
        any: t.dynamic(),
        inner: t.block("list", { any: t.dynamic() }),
      },
      create: ({ config }) => config,
    });
    const any = new Dynamic(listOf(stringType), ["a"]);
    const map = JSON.parse('{"__proto__": ["a", {"n": 0.5}]}');
    const given = { big: new BigNumber("9007199254740993"), set: [true], map, any, inner: [{ any }] };
    expect((await apply(given)).state).toEqual(fromPlain(given));
  });

  test("validation reports checks, deprecations, and what the inferred type cannot hold", async () => {
    const { validate } = await resource({
      schema: {
        old: t.string().deprecated("use rule"),
        sizes: t.list(t.number()),
        rule: t.block("list", { port: t.number().check((port) => (port > 0 ? undefined : "Too low")) }),
      },
      validate: ({ config, error }) => (config.old && config.sizes ? error("Not both", ["old"]) : undefined),
      create() {},
    });
    expect(await validate({ rule: [{ port: unknown }, { port: 0 }] })).toEqual([
      error("Too low", ["rule", 1, "port"]),
    ]);
    expect(await validate({ sizes: [2n ** 60n] })).toMatchObject([
      { summary: expect.stringContaining("too large") },
    ]);
    expect(await validate({ sizes: [null] })).toEqual([error("A null member is not allowed", ["sizes"])]);
    expect(await validate({ old: "a", sizes: [] })).toEqual([
      { severity: "warning", summary: "Deprecated: use rule", path: ["old"] },
      error("Not both", ["old"]),
    ]);
  });
});

describe("failures", () => {
  const fail = (): never => {
    throw new Error("boom");
  };
  const schema = { id, size: t.number(), ready: t.bool().computed().nullable() };

  test("a create that throws keeps what it saved, and nothing if it saved nothing", async () => {
    const { apply } = await resource({
      schema,
      create({ config, save, setPrivateData }) {
        if (config.size) save({ id: "a" });
        setPrivateData({ step: 1 });
        return fail();
      },
    });
    const made = await apply({ size: 1 });
    expect(made).toMatchObject({ values: { id: "a", size: 1, ready: null }, diagnostics: [error("boom")] });
    expect(Buffer.from(made.private).toString()).toBe('{"step":1}');
    expect((await apply({})).state).toBeNull();
  });

  test("a failed update or delete keeps the prior state, never the plan", async () => {
    const { apply, delete: remove } = await resource({
      schema,
      create: () => ({ id: "a" }),
      update({ save, config, error }) {
        save({ ready: false });
        return config.size === 2 ? fail() : error("refused");
      },
      delete: fail,
    });
    const made = await apply({ size: 1 });
    for (const size of [2, 3])
      expect((await apply({ size }, made)).values).toEqual({ id: "a", size: 1, ready: false });
    expect(await remove(made)).toMatchObject({ state: made.state, diagnostics: [error("boom")] });
  });

  test.each([
    ["one wrongly typed attribute", { id: "a", ready: [] }, "a", "expected bool, found a list"],
    ["an attribute that is not in the schema", { id: "a", extra: 1 }, "a", 'the schema has no field "extra"'],
    ["something that is no object", "a", null, "expected an object, found a string"],
  ])("a create that returns %s fails, and is still in state", async (_name, result, kept, reason) => {
    const { apply } = await resource({ schema, create: () => result as never });
    expect(await apply({ size: 1 })).toMatchObject({
      values: { id: kept, size: 1 },
      diagnostics: [{ severity: "error", summary: `Invalid result: ${reason}` }],
    });
  });

  test("stop aborts the call in flight, whose result is kept, and not a later one", async () => {
    const provider = providerOf({
      schema,
      async create({ signal, config }) {
        if (config.size) await provider.stop();
        return { id: signal.aborted ? "stopped" : "whole" };
      },
    });
    const { apply } = await drive(provider, "x_a");
    expect((await apply({ size: 1 })).values.id).toBe("stopped");
    expect((await apply({})).values.id).toBe("whole");
  });
});

describe("stored state", () => {
  const provider = providerOf({
    version: 3,
    schema: { id, gigabytes: t.bigNumber(), any: t.dynamic(), disk: t.block("list", { n: t.number() }) },
    upgrade: {
      1: (old) => ({ ...old, megabytes: Number.parseInt(String(old.size), 10) }),
      2: (old) => ({ ...old, gigabytes: Number(old.megabytes) / 1000 }),
    },
    moveFrom: { x_old: (old, { version }) => ({ id: `${old.name}@${version}` }) },
    identity: {
      version: 1,
      schema: { key: t.string().required() },
      upgrade: { 0: (old) => ({ key: old.name }) },
      of: (state) => ({ key: state.id }),
    },
    create({ setPrivateData }) {
      setPrivateData({ etag: 7 });
      return { id: "a" };
    },
    read: ({ privateData }) => (privateData ? { gigabytes: (privateData as { etag: number }).etag } : null),
    import: ({ id, identity }) => ({ id: identity?.key ?? id }),
  });
  const disk = drive(provider, "x_a");

  test("passes through each upgrader, dropping what the schema lost and keeping dynamic types", async () => {
    const json =
      '{"id":"a","size":"2000MB","any":{"type":["list","string"],"value":["x"]},"disk":[{"n":1,"gone":2}]}';
    expect((await (await disk).upgrade(1, json)).state).toEqual(
      fromPlain({ id: "a", gigabytes: 2, any: new Dynamic(listOf(stringType), ["x"]), disk: [{ n: 1 }] }),
    );
  });

  test("is exact at the current version, and refused if newer or without an upgrader", async () => {
    const { upgrade } = await disk;
    expect((await upgrade(3, '{"gigabytes":9007199254740993}')).values).toMatchObject({
      gigabytes: { text: "9007199254740993" },
      disk: [],
    });
    expect((await upgrade(4, "{}")).diagnostics).toEqual([
      error("Stored version 4 is newer than this release's 3."),
    ]);
    expect((await upgrade(0, "{}")).diagnostics[0]?.summary).toContain("add upgrade[0]");
  });

  test("takes the default of an attribute that the schema has gained, so that nothing is replaced", async () => {
    const tier = t.string().default("basic");
    const { upgrade, plan } = await resource({
      schema: { tier, rule: t.block("list", { tier }) },
      create() {},
    });
    const upgraded = await upgrade(0, '{"rule":[{}]}');
    expect(await plan({ rule: [{}] }, upgraded)).toMatchObject({
      state: upgraded.state,
      requiresReplace: [],
    });
    expect((await upgrade(0, '{"tier":null}')).values.tier).toBeNull();
  });

  test("carries private data and identity from call to call", async () => {
    const { apply, read } = await disk;
    const made = await apply({});
    expect(await read(made)).toMatchObject({
      values: { gigabytes: 7 },
      identity: fromPlain({ key: "a" }),
      private: made.private,
    });
    expect((await read({ ...made, private: NO_PRIVATE })).state).toBeNull();
    const upgraded = await provider.call("upgradeIdentity", {
      type: "x_a",
      version: 0,
      json: '{"name":"b"}',
    });
    expect(toPlain(upgraded.identity)).toEqual({ key: "b" });
  });

  test("moves from the types that it names, and imports by ID or identity", async () => {
    const state = { version: 2, json: '{"name":"n"}' };
    const move = (sourceType: string) =>
      provider.call("moveState", {
        type: "x_a",
        sourceAddress: "a/b/c",
        sourceType,
        state,
        private: NO_PRIVATE,
      });
    expect(toPlain((await move("x_old")).state)).toMatchObject({ id: "n@2" });
    expect((await move("constructor")).diagnostics[0]?.summary).toContain("accepts no move from constructor");
    for (const request of [
      { id: "k", identity: null },
      { id: "", identity: fromPlain({ key: "k" }) },
    ]) {
      const { imported } = await provider.call("import", { type: "x_a", ...request });
      expect(imported.map(({ state }) => toPlain(state))).toMatchObject([{ id: "k" }]);
    }
  });
});
