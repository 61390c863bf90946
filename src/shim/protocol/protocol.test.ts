import { ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { boolType, fromPlain, listOf, numberType, stringType, toPlain, unknown } from "../../cty/index.js";
import { nestedType } from "../../schema/index.js";
import { redact } from "../../secrets/index.js";
import { ApplyResponse } from "../../wire/generated/tfplugin.js";
import { Block, Catalogs, Schema } from "../../wire/generated/tfplugin-schema.js";
import { CALLS } from "./calls.js";
import { encodeCatalogs, encodeIdentities, openSchema } from "./catalogs.js";
import { liftCatalogs } from "./protocol5.js";
import { salvage } from "./salvage.js";
import { encodeSchema } from "./schema-encode.js";

const block = (attributes, blocks = {}) => ({
  attributes: new Map(Object.entries(attributes)),
  blocks: new Map(Object.entries(blocks)),
});
const text = { type: stringType, optional: true };
const plain = { version: 2, block: block({ id: text, key: { ...text, sensitive: true } }) };
const nested = { nesting: "set", block: block({ on: { type: boolType, required: true, writeOnly: true } }) };
const rich = {
  version: 1,
  block: {
    ...block(
      {
        old: {
          ...text,
          deprecated: true,
          deprecationMessage: "Use new.",
          description: "*x*",
          markdown: true,
        },
        new: { type: nestedType(nested), nested },
      },
      {
        limits: { nesting: "group", block: block({ unit: text }), minItems: 0, maxItems: 0 },
        rule: {
          nesting: "list",
          block: block({ ports: { type: listOf(numberType), computed: true } }),
          minItems: 1,
          maxItems: 2,
        },
      },
    ),
    description: "A thing.",
  },
};
const only = (entry) => new Map([["x", entry]]);
const schema = {
  provider: plain,
  providerMeta: plain,
  resources: new Map([
    ["rich", rich],
    ["x", plain],
  ]),
  identities: only({ version: 3, block: block({ id: { type: stringType, required: true } }) }),
  dataSources: only(plain),
  ephemeralResources: only(plain),
  listResources: only(plain),
  actions: only(plain),
  functions: only({
    parameters: [{ name: "a", type: stringType, allowNull: true }],
    variadic: { name: "b", type: numberType },
    returns: boolType,
    summary: "S",
  }),
  capabilities: { planDestroy: true },
};

describe("schemas", () => {
  const bytes = { catalogs: encodeCatalogs(schema), identities: encodeIdentities(schema) };

  test("survive the wire, are decoded once, and are served again as the same bytes", () => {
    const opened = openSchema(bytes, "p");
    for (const [name, part] of Object.entries(schema)) {
      expect(part instanceof Map ? opened[name].get("x") : opened[name]).toMatchObject(
        part.get?.("x") ?? part,
      );
    }
    const decoded = opened.resources.get("rich");
    expect(opened.resources.get("rich")).toBe(decoded);
    expect(decoded.block.attributes.get("old")).toMatchObject(rich.block.attributes.get("old"));
    expect(Schema.decode(opened.resources.encoded("rich")).block.description).toBe("A thing.");
    expect(encodeCatalogs(opened)).toEqual(bytes.catalogs);
    expect(
      encodeCatalogs({
        ...schema,
        resources: new Map([
          ["rich", decoded],
          ["x", plain],
        ]),
      }),
    ).toEqual(bytes.catalogs);
  });

  test("share a nested block that is repeated, and no other", () => {
    const holding = (inner) => ({ version: 0, block: block({}, { rule: inner }) });
    const other = { ...nested, block: block({ on: { type: boolType, required: true } }) };
    const resources = new Map(
      Object.entries({ a: holding(nested), b: holding({ ...nested, nesting: "list" }), c: holding(other) }),
    );
    const opened = openSchema({ ...bytes, catalogs: encodeCatalogs({ ...schema, resources }) }, "p");
    const [a, b, c] = ["a", "b", "c"].map((type) => opened.resources.get(type).block.blocks.get("rule"));
    expect([a.nesting, b.nesting, a.block === b.block]).toEqual(["set", "list", true]);
    expect([a, c].map((rule) => rule.block.attributes.get("on").writeOnly)).toEqual([true, false]);
  });

  test("carry a nested block even if it is empty", () => {
    const provider = { version: 0, block: block({}, { none: { nesting: "list", block: block({}) } }) };
    const [none] = Catalogs.decode(encodeCatalogs({ ...schema, provider })).provider.block.blocks;
    expect(none.block).toHaveLength(0);
  });

  test("of protocol 5 get protocol 6's field numbers at any depth", () => {
    const attributes = [
      { name: "a", type: Buffer.from('"bool"'), writeOnly: true, deprecationMessage: "gone" },
    ];
    const inner = {
      block: { attributes, blocks: [{ name: "b", nesting: 2, block: Block.encode({ attributes }) }] },
    };
    const six = Catalogs.encode({ provider: inner, resources: only(Schema.encode(inner)) });
    const five = Buffer.from(
      six.toString("latin1").replaceAll("\x58\x01\x62\x04gone", "\x50\x01\x5a\x04gone"),
      "latin1",
    );
    expect(five).not.toEqual(six);
    liftCatalogs(five);
    expect(five).toEqual(six);
  });

  test("name the provider and the type if one is malformed", () => {
    const broken = Schema.encode({ block: { attributes: [{ name: "a", type: Buffer.from("?") }] } });
    const opened = openSchema({ ...bytes, catalogs: Catalogs.encode({ resources: only(broken) }) }, "p");
    expect(() => opened.resources.get("x")).toThrow("Provider p has a malformed schema for x");
  });
});

describe("calls", () => {
  const value = (id) => fromPlain({ id, key: null });
  const [type, config, meta] = [
    "x",
    new Map([
      ["id", unknown],
      ["key", null],
    ]),
    value("meta"),
  ];
  const identity = fromPlain({ id: "identity" });
  const lease = { private: Buffer.from([0, 255]), renewAt: new Date(1_700_000_000_123) };
  const instance = { state: value("state"), private: lease.private, identity };
  const diagnostics = [
    { severity: "warning", summary: "S", detail: "D", path: ["a", 0, { key: "" }] },
    { severity: "error", summary: "E" },
  ];
  const raw = { version: 4, json: "{}" };
  const validation = [{ type, config }, { diagnostics }];
  const cases = {
    validateProvider: [{ config }, { diagnostics }],
    configure: [{ config, terraformVersion: "1.2.3" }, { diagnostics }],
    validateResource: [{ type, config, writeOnly: false }, { diagnostics }],
    upgradeState: [
      { type, version: 1, json: "", flatmap: only("y") },
      { diagnostics, state: value("a") },
    ],
    upgradeIdentity: [
      { type, ...raw },
      { diagnostics, identity },
    ],
    moveState: [
      {
        type,
        sourceAddress: "a/b/c",
        sourceType: "y",
        state: raw,
        private: lease.private,
        identity: { version: 1, json: "[]" },
      },
      { diagnostics, ...instance },
    ],
    read: [
      { type, meta, ...instance },
      { diagnostics, ...instance },
    ],
    plan: [
      { type, config, meta, prior: instance, proposed: value("proposed") },
      { diagnostics, ...instance, requiresReplace: [["a", 1]], legacy: true },
    ],
    apply: [
      { type, config, meta, prior: value("prior"), planned: instance },
      { diagnostics, ...instance, legacy: true },
    ],
    import: [
      { type, id: "i", identity },
      { diagnostics, imported: [{ type, ...instance }] },
    ],
    generateConfig: [
      { type, state: value("a") },
      { diagnostics, config },
    ],
    validateDataSource: validation,
    readDataSource: [
      { type, config, meta },
      { diagnostics, state: value("a") },
    ],
    callFunction: [
      { type, arguments: [null, 1, 2] },
      { diagnostics: [{ severity: "error", summary: "E", path: [0] }], result: true },
    ],
    validateEphemeral: validation,
    openEphemeral: [
      { type, config },
      { diagnostics, ...lease, result: value("a") },
    ],
    renewEphemeral: [
      { type, private: lease.private },
      { diagnostics, ...lease },
    ],
    closeEphemeral: [{ type, private: lease.private }, { diagnostics }],
    validateList: [{ type, config, includeState: true, limit: unknown }, { diagnostics }],
    list: [
      { type, config, includeState: true, limit: 5 },
      { diagnostics, displayName: "N", identity, state: value("a") },
    ],
    validateAction: validation,
    planAction: validation,
    invokeAction: validation,
  };

  test.each(Object.entries(CALLS))("%s is the same on both sides of the wire", (name, call) => {
    const [request, message] = cases[name];
    const [bytes, client] = call.encodeRequest(request, schema);
    const [received, server] = call.decodeRequest(bytes, schema);
    expect(received).toEqual(request);
    expect(call.decodeMessage(call.encodeMessage(message, server), client)).toEqual(message);
    expect(call.decodeMessage(call.encodeDiagnostics([diagnostics[1]]), client).diagnostics).toEqual([
      diagnostics[1],
    ]);
  });

  function applied(response) {
    const [, exchange] = CALLS.apply.encodeRequest(cases.apply[0], schema);
    return {
      ...CALLS.apply.decodeMessage(ApplyResponse.encode(response), exchange),
      malformed: exchange.malformed,
    };
  }

  test("give back the same state for the same bytes, unless those were only ever encoded", () => {
    const read = (state, answer) => {
      const [, exchange] = CALLS.read.encodeRequest({ type, ...instance, state }, schema);
      const [, other] = CALLS.read.encodeRequest({ type, ...instance }, schema);
      const bytes = CALLS.read.encodeMessage({ diagnostics: [], ...instance, state: answer }, other);
      return CALLS.read.decodeMessage(bytes, exchange).state;
    };
    const decomposed = value("e\u0301");
    expect(read(decomposed, decomposed)).toEqual(value("\u00e9"));
    const fromProvider = read(value("a"), value("a"));
    expect(read(fromProvider, value("a"))).toBe(fromProvider);
    expect(read(fromProvider, value("b"))).toEqual(value("b"));
  });

  test("remember sensitive values and what private bytes hold", () => {
    const inner = Buffer.from('{"token":"private-word"}').toString("base64");
    applied({
      state: { json: Buffer.from('{"id":"public-word","key":"secret-word"}') },
      private: Buffer.from(`{"k":"${inner}"}`),
    });
    CALLS.upgradeState.encodeRequest({ type, version: 0, json: '{"key":"stored-word"}' }, schema);
    expect(redact("public-word secret-word private-word stored-word")).toBe(
      "public-word [secret] [secret] [secret]",
    );
  });

  test.each([
    ["a wrongly typed attribute", { msgpack: encode({ key: [1], id: "kept" }) }],
    ["a missing attribute", { msgpack: encode({ id: "kept" }) }],
    ["a cut", { msgpack: encode({ id: "kept", key: "lost" }).slice(0, -2) }],
    ["wrongly typed JSON", { json: Buffer.from('{"key":[1],"id":"kept"}') }],
  ])("keep the rest of a state with %s", (_, state) => {
    const response = applied({ state, identity: { data: { msgpack: encode(7) } } });
    expect([toPlain(response.state), response.identity, response.malformed.length]).toEqual([
      { id: "kept", key: null },
      null,
      2,
    ]);
  });

  test("find an attribute beyond any other value, and survive any bytes", () => {
    const large = fc.constantFrom("x".repeat(70_000), Array(70_000).fill(1), 2 ** 40, -300, 0.5);
    const extension = fc.uint8Array({ maxLength: 20 }).map((data) => new ExtData(0, data));
    const junk = fc.array(fc.oneof(fc.jsonValue(), fc.uint8Array(), extension, large), { maxLength: 4 });
    fc.assert(
      fc.property(junk, fc.uint8Array(), (other, noise) => {
        expect(salvage(plain.block, { msgpack: encode({ other, id: "kept" }) }).get("id")).toBe("kept");
        salvage(plain.block, { msgpack: Buffer.from([0x82, ...noise]) });
      }),
    );
  });
});

test.each([
  ["single", [0, 1], [0, 0]],
  ["single", [1, 0], [1, 1]],
  ["group", [1, 1], [0, 0]],
  ["map", [1, 2], [0, 0]],
  ["set", [1, 2], [1, 2]],
])(
  "a %s block with the limits %j is sent with %j, as Terraform demands",
  (nesting, [minItems, maxItems], sent) => {
    const inner = { nesting, minItems, maxItems, block: block({}) };
    const [encoded] = encodeSchema({ version: 0, block: block({}, { inner }) }).block.blocks;
    expect([encoded.minItems, encoded.maxItems]).toEqual(sent);
  },
);

test("a deprecation message is sent only with the flag, as Terraform demands", () => {
  const [stray, meant] = [false, true].map((deprecated) => ({
    ...text,
    deprecated,
    deprecationMessage: "No.",
  }));
  const sent = encodeSchema({
    version: 0,
    block: { ...block({ stray, meant }), deprecationMessage: "No." },
  }).block;
  expect([sent, ...sent.attributes].map((part) => part.deprecationMessage)).toEqual(["", "", "No."]);
});
