import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { block, fakeTarget, properties, resourceOf } from "../../../test/state/fakes.js";
import { TfmuxError } from "../../base/index.js";
import { listOf, mapOf, numberType, stringType, toPlain } from "../../cty/index.js";
import { upgradeState } from "../../upgrade/index.js";
import { Blob, Secret } from "../values/index.js";
import { readState } from "./index.js";

const port = block({ from_port: numberType });
const schema = block({
  id: { type: stringType, optional: true, computed: true },
  tags: mapOf(stringType),
  dns_name: listOf(stringType),
  one: { nesting: "list", maxItems: 1, block: port },
  rule: { nesting: "list", block: port },
});
const target = fakeTarget(schema, { version: 4 });
const read = (outputs: object, inputs: object = {}, from = target) =>
  readState(resourceOf(from), { id: "i-1", outputs: properties(outputs), inputs: properties(inputs) });
const DELTA = "__pulumi_raw_state_delta";

describe("__meta", () => {
  const classic = '{"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0":{"create":600000000000},"schema_version":"2"}';
  test.each([
    ["the framework's", { __meta: '{"schema_version":"3","private_state":"aGk="}' }, {}, 3, "hi"],
    ["the framework's at version 0", { __meta: '{"private_state":"aGk="}' }, {}, 0, "hi"],
    ["the classic, which is the private data", { __meta: classic }, { __defaults: [] }, 2, classic],
    [
      "the classic at version 0, which it leaves out",
      { __meta: '{"a":1}' },
      { __defaults: [] },
      0,
      '{"a":1}',
    ],
    ["a version alone", { __meta: '{"schema_version":"1"}' }, {}, 1, ""],
    ["none", {}, {}, 0, ""],
    ["none, from a static provider", {}, { __defaults: [] }, 4, ""],
    ["none, from a static provider that left a delta", { [DELTA]: { obj: {} } }, { __defaults: [] }, 0, ""],
  ])("%s", (_, outputs, inputs, version, bytes) => {
    const { stored } = read(outputs, inputs);
    expect([stored.version, new TextDecoder().decode(stored.private)]).toEqual([version, bytes]);
  });

  test.each(["{", "[1]", '{"schema_version":"two"}', 5])("%j is refused, not taken for version 0", (meta) => {
    expect(() => read({ __meta: meta })).toThrow(/__meta output .* is damaged/);
  });
});

describe("the raw-state delta", () => {
  const outputs = {
    id: "i-1",
    oldName: "x",
    policies: [{ aB: new Secret("hush") }],
    one: { fromPort: 1 },
    tags: { aB: "1" },
    big: "9007199254740993",
    source: new Blob("asset", properties({ path: "a.zip" })),
    skipped: { any: 1 },
    dynamic: [new Secret("hush")],
  };
  const delta = {
    obj: {
      ignored: ["skipped"],
      renamed: { policies: "policy" },
      ps: {
        policies: { arr: { el: { 0: { obj: {} } } } },
        one: { plu: { i: { obj: {} } } },
        none: { plu: {} },
        tags: { map: {} },
        big: { num: {} },
        source: { asset: { kind: 0 } },
        absent: new Secret(properties({ replace: { raw: null } })),
        dynamic: new Secret(properties({ replace: { raw: { type: "string", value: "hush" } } })),
      },
    },
  };

  test("recovers the provider's state without its schema, and where it was secret", () => {
    const { stored, warnings } = read({ ...outputs, [DELTA]: delta });
    expect(stored.json).toBe(
      '{"absent":null,"big":9007199254740993,"dynamic":{"type":"string","value":"hush"},"id":"i-1","none":[],' +
        '"old_name":"x","one":[{"from_port":1}],"policy":[{"a_b":"hush"}],"source":"a.zip","tags":{"aB":"1"}}',
    );
    expect([...stored.secrets]).toEqual([["policy", 0, "a_b"], ["dynamic"]]);
    expect([stored.exact, warnings]).toEqual([true, []]);
  });

  test("gives way to outputs that were edited, with a warning", () => {
    const rules = { arr: { el: { 0: { obj: {} }, 1: { obj: {} } } } };
    const { stored, warnings } = read({
      rules: [{ fromPort: 1 }],
      [DELTA]: { obj: { ps: { rules }, renamed: { rules: "rule" } } },
    });
    expect(JSON.parse(stored.json).rule).toEqual([{ from_port: 1 }]);
    expect(stored.exact).toBe(false);
    expect(warnings).toMatchObject([{ detail: "rule: the delta expects more items" }]);
  });

  test("never crashes, whatever it and the outputs hold", async () => {
    const key = fc.constantFrom(
      "obj",
      "map",
      "arr",
      "plu",
      "num",
      "asset",
      "replace",
      "ps",
      "el",
      "i",
      "raw",
      "renamed",
      "ignored",
      "0",
      "-1",
      "one",
      "rules",
      "tags",
      "__proto__",
    );
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(
        { maxDepth: 5 },
        fc.constantFrom(null, true, 1, "1", "one", new Secret("x"), new Blob("asset", new Map())),
        fc.array(tie("tree"), { maxLength: 2 }),
        fc.dictionary(key, tie("tree"), { maxKeys: 2 }),
      ),
    }));
    const deltas = fc.oneof(
      tree,
      fc.dictionary(key, tree).map((ps) => ({ obj: { ps } })),
    );
    await fc.assert(
      fc.asyncProperty(fc.dictionary(key, tree), deltas, async (values, any) => {
        const { stored } = read({ ...values, [DELTA]: any });
        expect(JSON.parse(stored.json)).toBeTypeOf("object");
        await upgradeState(target, stored).catch((error) => expect(error).toBeInstanceOf(TfmuxError));
      }),
    );
  });
});

describe("outputs alone", () => {
  test("are rebuilt by today's names, and keep what an upgrader may need", () => {
    const { stored } = read({
      thingId: "own",
      oldSize: "10GB",
      dnsNames: ["a"],
      tags: { aB: new Secret("x"), __defaults: [] },
    });
    expect(JSON.parse(stored.json)).toEqual({
      id: "own",
      old_size: "10GB",
      dns_name: ["a"],
      tags: { aB: "x" },
      one: [],
    });
    expect([...stored.secrets]).toEqual([["tags", { key: "aB" }]]);
  });

  test("take a missing id from the engine", () => {
    expect(JSON.parse(read({}).stored.json).id).toBe("i-1");
  });

  test("survive a block that has since been flattened or unflattened", async () => {
    const { stored } = read({ ones: [{ fromPort: 1 }], rule: { fromPort: 2 } }, { __defaults: [] });
    const { instance, coerced } = await upgradeState(target, stored);
    expect(toPlain(instance.state)).toMatchObject({ one: [{ from_port: 1 }], rule: [{ from_port: 2 }] });
    expect(coerced).toEqual(["rule"]);
  });

  test.each([
    ["still offered", { x_disk: block({ size: stringType }) }],
    ["dropped", {}],
  ])("show by their attributes whether they are of a movedFrom type that is %s", (_, others) => {
    const volume = block({ gigabytes: { type: numberType, required: true } });
    const moved = fakeTarget(volume, { others, options: { movedFrom: ["x_disk"] } });
    expect(read({ size: "1GB" }, {}, moved).stored.type).toBe("x_disk");
    expect(read({ gigabytes: 1 }, {}, moved).stored.type).toBe("x_thing");
  });
});
