import { describe, expect, test } from "vitest";
import { block, fakeMuxer } from "../../test/support/members.js";
import {
  boolType,
  dynamicType,
  fromPlain,
  listOf,
  mapOf,
  numberType,
  stringType,
  toPlain,
  unknown,
} from "../cty/index.js";
import { redact } from "../secrets/index.js";
import { overlay } from "./merge.js";

const optional = (type, flags = {}) => ({ type, optional: true, ...flags });
const text = optional(stringType);
const proxy = block({
  url: { type: stringType, required: true },
  user: text,
  password: optional(stringType, { sensitive: true }),
});
const config = block(
  {
    region: text,
    token: optional(stringType, { sensitive: true }),
    zones: optional(listOf(stringType)),
    tags: optional(mapOf(stringType)),
    extra: optional(dynamicType),
  },
  {
    proxy: { nesting: "list", maxItems: 1, block: proxy },
    role: { nesting: "list", block: block({ arn: text }) },
  },
);
const one = (settings, manifest, options) =>
  fakeMuxer({ x: { resources: ["x_a"], config, settings } }, manifest, options);
const use = (muxer, type = "x_a") => muxer.target("resources", type).call("read", {});

/** What the owner of a type is configured with. */
async function received({ muxer, calls }, program, type) {
  expect(muxer.checkConfig(fromPlain(program))).toEqual([]);
  muxer.configure(fromPlain(program));
  await use(muxer, type);
  return calls.findLast(({ name }) => name === "configure").config;
}

describe("policies", () => {
  const merged = (earlier, later, policy) => toPlain(overlay(fromPlain(earlier), fromPlain(later), policy));

  test.each([
    [undefined, { clusters: ["b"] }],
    ["Replace", { clusters: ["b"] }],
    ["Merge", { foo: [], clusters: ["b"] }],
    ["MergeObjectsAppendArrays", { foo: [], clusters: ["a", "b"] }],
  ])("%s", (policy, expected) => {
    const [earlier, later] = [{ foo: [], clusters: ["a"] }, { clusters: ["b"] }];
    expect(merged({ kept: 1, key: earlier }, { key: later }, policy)).toEqual({ kept: 1, key: expected });
    expect(merged({ key: { deep: earlier } }, { key: { deep: later } }, policy)).toEqual({
      key: { deep: expected },
    });
  });

  test.each([
    ["Replace", { list: [], map: {}, text: "", flag: false, unset: 1 }],
    ["Merge", { list: [], map: { a: 1 }, text: "", flag: false, unset: 1 }],
    ["MergeObjectsAppendArrays", { list: [1], map: { a: 1 }, text: "", flag: false, unset: 1 }],
  ])("under %s, empty is set and null is not", (policy, expected) => {
    const earlier = { list: [1], map: { a: 1 }, text: "a", flag: true, unset: 1 };
    expect(merged(earlier, { list: [], map: {}, text: "", flag: false, unset: null }, policy)).toEqual(
      expected,
    );
  });

  test("merging an object with an array names the path", () => {
    const { muxer } = one({ policy: "Merge", config: { extra: { a: { b: {} } } } });
    expect(muxer.checkConfig(fromPlain({ x: { extra: { a: { b: [] } } } }))).toMatchObject([
      {
        severity: "error",
        path: ["x", "extra", "a", "b"],
        summary: expect.stringContaining("cannot merge an array into an object"),
      },
    ]);
    const aliases = { corp: { policy: "Merge", config: { x: { role: [{ arn: "b" }] } } } };
    expect(() => one({ config: { role: { arn: "a" } } }, { aliases })).toThrow(
      /^tfmux.yaml:\d+:11: .*"corp", `role`: the policy Merge cannot/,
    );
  });
});

describe("layers", () => {
  const settings = {
    policy: "Merge",
    config: { region: "base", zones: ["a"], proxy: { url: "u" }, role: [{ arn: "r" }] },
  };
  const aliases = {
    corp: { policy: "MergeObjectsAppendArrays", config: { x: { zones: ["b"], proxy: [{ user: "build" }] } } },
    bare: {},
  };

  test("go from the provider's, through the alias, to the program's", async () => {
    expect(
      await received(one(settings, { aliases }), {
        tfmux_alias: "corp",
        x: { region: "mine", proxy: [{ password: "pw-7319" }] },
      }),
    ).toEqual({
      region: "mine",
      token: null,
      tags: null,
      extra: null,
      zones: ["a", "b"],
      proxy: [{ url: "u", user: "build", password: "pw-7319" }],
      role: [{ arn: "r" }],
    });
    expect(redact("said pw-7319")).not.toContain("pw-7319");
    expect(await received(one(settings, { aliases }), { tfmux_alias: "bare" })).toMatchObject({
      zones: ["a"],
    });
  });

  test("an empty list of blocks is set, except in HCL, where it means that none was written", async () => {
    const program = { x: { role: [], zones: [] } };
    expect(await received(one(settings), program)).toMatchObject({ role: [], zones: [] });
    expect(await received(one(settings, {}, { hcl: true }), program)).toMatchObject({
      role: [{ arn: "r" }],
      zones: [],
    });
  });

  test("an unknown alias makes unknown whatever an alias could set", async () => {
    expect(await received(one(settings, { aliases }), { tfmux_alias: unknown })).toMatchObject({
      region: "base",
      zones: unknown,
      proxy: unknown,
    });
  });

  test("an alias that does not exist is refused, and configures nothing", async () => {
    const { muxer, calls } = one(settings, { aliases });
    const program = fromPlain({ tfmux_alias: "crop" });
    expect(muxer.checkConfig(program)).toMatchObject([
      { path: ["tfmux_alias"], summary: expect.stringContaining('Did you mean "corp"?') },
    ]);
    muxer.configure(program);
    await expect(use(muxer)).rejects.toThrow("no provider alias");
    expect(calls).toEqual([]);
  });

  test.each([
    [{ token: "hunter2" }, "`token`: this is sensitive"],
    [{ proxy: { password: "hunter2" } }, "`proxy[0].password`: this is sensitive"],
    [{ regoin: "hunter2" }, 'no such attribute. Did you mean "region"?'],
    [{ zones: "hunter2" }, "`zones`"],
  ])("%j is refused in the manifest, at its line and without its value", (given, message) => {
    for (const make of [
      () => one({ config: given }),
      () => one({}, { aliases: { a: { config: { x: given } } } }),
    ]) {
      expect(make).toThrow(message);
      expect(make).toThrow(/^tfmux.yaml:\d+:(9|11|13): (?!.*hunter2)/);
    }
  });
});

describe("configuration keys", () => {
  const sharing = (first, second, options, configKey = "x") =>
    fakeMuxer(
      {
        a: { resources: ["x_a"], config: first, settings: { configKey } },
        b: { resources: ["x_b"], config: second, settings: { configKey } },
      },
      {},
      options,
    );
  const list = (attributes, maxItems) =>
    block({}, { proxy: { nesting: "list", maxItems, block: block(attributes) } });

  test("providers that share one each receive what they declare, in their own types", async () => {
    const fake = sharing(
      block({ retries: optional(numberType), old: text }, Object.fromEntries(list({ url: text }).blocks)),
      block(
        { retries: text, fresh: optional(boolType) },
        Object.fromEntries(list({ url: text, user: text }).blocks),
      ),
    );
    const program = { x: { retries: "3", old: "o", fresh: true, proxy: [{ url: "u", user: "me" }] } };
    expect(await received(fake, program, "x_a")).toEqual({ retries: 3, old: "o", proxy: [{ url: "u" }] });
    expect(await received(fake, program, "x_b")).toEqual({
      retries: "3",
      fresh: true,
      proxy: [{ url: "u", user: "me" }],
    });
    expect(fake.muxer.checkConfig(fromPlain({ x: { retries: "many" } }))).toMatchObject([
      { path: ["x", "retries"] },
    ]);
    expect(fake.muxer.checkConfig(fromPlain({ x: { frsh: true } }))).toMatchObject([{ path: ["x", "frsh"] }]);
  });

  test("what is sensitive in one is sensitive for both", () => {
    const { muxer } = sharing(
      block({ key: text }),
      block({ key: optional(stringType, { sensitive: true }) }),
      {},
      "index",
    );
    expect(muxer.configBlock.attributes.get("key").sensitive).toBe(true);
  });

  test("a block that only one limits to one item is a clash, except in HCL", () => {
    expect(() => sharing(list({}, 1), list({}))).toThrow(
      '`proxy` is a block limited to one item in "a" and a list of blocks in "b". Give one of them its own `configKey`',
    );
    expect(
      sharing(list({}, 1), list({}), { hcl: true }, "index").muxer.configBlock.blocks.get("proxy").maxItems,
    ).toBe(0);
  });

  test.each([
    [block({ proxy: text }), list({})],
    [list({}), block({ proxy: text })],
    [block({ proxy: optional(listOf(stringType)) }), block({ proxy: optional(mapOf(stringType)) })],
    [list({ url: text }), list({ url: optional(listOf(stringType)) })],
  ])("other clashes of shape name both providers (%#)", (first, second) => {
    expect(() => sharing(first, second, { hcl: true })).toThrow(
      /"a" and "b" share the configuration key "x", but `proxy/,
    );
  });

  test("a key may not be a top-level name", () => {
    const top = { config, settings: { configKey: "index" } };
    expect(() => fakeMuxer({ top, region: {} })).toThrow('"region" is also a top-level setting of "top"');
    expect(() => fakeMuxer({ version: {} })).toThrow("is reserved");
  });
});

describe("first use", () => {
  const two = (answer, needs = block()) => {
    const fake = fakeMuxer({
      a: { resources: ["x_a"], functions: ["f"], answer, config: needs },
      b: { resources: ["x_b"] },
    });
    fake.muxer.configure(new Map());
    return { ...fake, names: () => fake.calls.map(({ key, name }) => `${key} ${name}`) };
  };

  test("validates and configures once, and only the provider that is used", async () => {
    const { muxer, names } = two((name) =>
      name === "configure" ? [{ severity: "warning", summary: "old region" }] : [],
    );
    expect(names()).toEqual([]);
    const answers = await Promise.all([use(muxer), use(muxer)]);
    expect(names()).toEqual(["a validateProvider", "a configure", "a read", "a read"]);
    expect(answers.flatMap(({ diagnostics }) => diagnostics)).toEqual([
      { severity: "warning", summary: 'Configuration of the provider "a": old region' },
    ]);
  });

  test("a refusal is reported at each use, and spares other providers and functions", async () => {
    const { muxer, names } = two((name) =>
      name === "configure" ? [{ severity: "error", summary: "no credentials" }] : [],
    );
    for (const _ of [1, 2])
      await expect(use(muxer)).rejects.toThrow(/"a" .* could not be configured.*\nno credentials/);
    await use(muxer, "x_b");
    await muxer.target("functions", "f").call("callFunction", {});
    expect(names()).toEqual([
      "a validateProvider",
      "a configure",
      "b validateProvider",
      "b configure",
      "b read",
      "a callFunction",
    ]);
  });

  test("a provider that gave no answer is asked again", async () => {
    let crashes = 1;
    const { muxer, names } = two((name) =>
      name === "configure" && crashes-- > 0 ? Promise.reject(new Error("died")) : [],
    );
    await expect(use(muxer)).rejects.toThrow("died");
    await use(muxer);
    expect(names().slice(-2)).toEqual(["a configure", "a read"]);
  });

  test("a required setting is required only of a provider that is used", async () => {
    const { muxer } = two(undefined, proxy);
    expect(muxer.configBlock.blocks.get("a").block.attributes.get("url").required).toBe(false);
    expect(muxer.checkConfig(new Map())).toEqual([]);
    await expect(use(muxer)).rejects.toThrow("url: a value is required");
  });
});
