import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  anyBlock,
  block,
  blocks,
  computed,
  defaulted,
  nested,
  optional,
} from "../../test/fixtures/blocks.js";
import { listOf, mapOf, numberType, objectOf, stringType, tupleOf } from "../cty/index.js";
import type { Block } from "../schema/index.js";
import { layoutFromJson, layoutOf, layoutToJson } from "./layout.js";
import { blockMapping, configMapping, functionMapping, resourceMapping } from "./mapping.js";
import type { Mapping, Shape } from "./shape.js";

const strings = optional(listOf(stringType));
const inner = { port: optional() };
const names = ({ shape }: Mapping) =>
  Object.fromEntries([...shape.fields.values()].map(({ name, property }) => [name, property]));
const kinds = ({ shape }: Mapping) =>
  Object.fromEntries([...shape.properties].map(([property, field]) => [property, field.shape.kind]));
const resource = (members: Parameters<typeof block>[0]) =>
  resourceMapping(block(members), { packageName: "my-pkg", type: "b2_bucket", prefix: "b2" });

test("lists are plural unless a sibling has that name, and only blocks flatten", () => {
  const mapping = blockMapping(
    block({
      allowed_ip: strings,
      zone: strings,
      zones: optional(),
      tag: optional(mapOf(stringType)),
      pair: optional(tupleOf([stringType, numberType])),
      rule: blocks("set", inner),
      owner: blocks("list", inner, { maxItems: 1 }),
      timeouts: blocks("single", inner),
      disk: nested("list", inner),
    }),
  );
  expect(kinds(mapping)).toEqual({
    allowedIps: "list",
    zone: "list",
    zones: "scalar",
    tag: "map",
    pair: "tuple",
    rules: "set",
    owner: "flattened",
    timeouts: "object",
    disks: "list",
  });
});

test("underscores survive at the edges, and every name is distinct and has a letter", () => {
  const odd = [
    "_a_b",
    "a__b",
    "c_",
    "d_1",
    "d1",
    "__proto__",
    "__meta",
    "42",
    "e f",
    "pulumi",
    "pulumi_info",
  ];
  expect(names(blockMapping(block(Object.fromEntries(odd.map((name) => [name, optional()])))))).toEqual(
    Object.fromEntries([
      ["_a_b", "_aB"],
      ["a__b", "aB"],
      ["c_", "c_"],
      ["d1", "d1"],
      ["d_1", "d1V2"],
      ["__proto__", "__proto_"],
      ["__meta", "__metaV2"],
      ["42", "field42"],
      ["e f", "eF"],
      ["pulumi_info", "pulumiInfo"],
      ["pulumi", "pulumiInfoV2"],
    ]),
  );
});

describe("fixups", () => {
  test("only a computed string keeps the name id", () => {
    expect(names(resource({ id: computed() })).id).toBe("id");
    for (const id of [defaulted(), optional(), computed(numberType)]) {
      expect(names(resource({ id })).id).toBe("bucketId");
    }
  });

  test("id takes the first name that is free", () => {
    const members: Parameters<typeof block>[0] = { id: defaulted() };
    const taken = ["bucket_id", "my_pkg_bucket_id", "resource_id", "my_pkg_id"].map((name) => {
      members[name] = optional();
      return names(resource(members)).id;
    });
    expect(taken).toEqual(["myPkgBucketId", "resourceId", "myPkgId", "bucketIdV2"]);
  });

  test("urn moves at the top of resources, version at the top of configuration, pulumi anywhere", () => {
    const members = { id: defaulted(), urn: optional(), version: optional(), pulumi: optional() };
    const plain = { id: "id", urn: "urn", version: "version", pulumi: "pulumiInfo" };
    expect(names(resource(members))).toEqual({ ...plain, id: "bucketId", urn: "myPkgUrn" });
    expect(names(configMapping(block(members)))).toEqual({ ...plain, version: "providerVersion" });
    expect(names(blockMapping(block(members)))).toEqual(plain);
  });

  test("only a string input is autonamed", () => {
    expect(resource({ name: optional() }).autoname?.property).toBe("name");
    expect(resource({ name: computed() }).autoname).toBeUndefined();
    expect(resource({ name: optional(numberType) }).autoname).toBeUndefined();
  });
});

test("a function's parameters get distinct names, and only an object is returned bare", () => {
  const parameters = ["a_b", "aB", ""].map((name) => ({ name, type: stringType }));
  const mapping = functionMapping({
    parameters,
    variadic: { name: "rest", type: numberType },
    returns: stringType,
  });
  expect(mapping.parameters.map(({ property }) => property)).toEqual(["aB", "aB2", "arg3"]);
  expect(mapping).toMatchObject({ variadic: { property: "rest", shape: { kind: "list" } }, wrapped: true });
  expect(functionMapping({ parameters: [], returns: objectOf([]) }).wrapped).toBe(false);
});

describe("published forms", () => {
  const forms = {
    many: blocks("list", inner),
    limited: blocks("list", inner, { maxItems: 1 }),
    single: blocks("single", inner),
    attribute: nested("single", inner),
    map: blocks("map", inner),
  };
  const served = (before: Block, now: Block) => {
    const published = layoutFromJson(layoutToJson(layoutOf(before, undefined).layout));
    return blockMapping(now, layoutFromJson(layoutToJson(layoutOf(now, published).overrides)));
  };

  test.each([
    ["limited", "many", { rule: "flattened" }],
    ["single", "many", { rule: "flattened" }],
    ["many", "limited", { rules: "list" }],
    ["many", "single", { rules: "wrapped" }],
    ["many", "attribute", { rules: "wrapped" }],
    ["limited", "single", { rule: "object" }],
    ["map", "many", { rules: "list" }],
    ["many", "map", { rule: "map" }],
  ] as const)("%s that becomes %s is served as %o", (before, now, expected) => {
    expect(kinds(served(block({ rule: forms[before] }), block({ rule: forms[now] })))).toEqual(expected);
  });

  test("a flip is pinned at any depth, and a new block has its own form", () => {
    const { shape } = served(
      block({ outer: blocks("map", { rule: forms.limited }) }),
      block({ outer: blocks("map", { rule: forms.many, added: forms.many }) }),
    );
    const outer = shape.fields.get("outer")?.shape as Shape & { element: Mapping["shape"] };
    expect([...outer.element.properties.keys()]).toEqual(["addeds", "rule"]);
  });

  test("a layout survives storage, and has no override against its own schema", () => {
    fc.assert(
      fc.property(anyBlock(3), (part) => {
        const repeated = { nesting: "list", block: part } as const;
        const schema = block({ a: repeated, b: blocks("single", { c: repeated }) });
        const { layout } = layoutOf(schema, undefined);
        const stored = layoutFromJson(JSON.parse(JSON.stringify(layoutToJson(layout))));
        expect(stored).toEqual(layout);
        expect(layoutOf(schema, stored).overrides.size).toBe(0);
      }),
    );
  });

  test("a repeated layout is stored once", () => {
    let part = blocks("list", inner);
    for (let depth = 0; depth < 12; depth++) part = blocks("list", { and: part, or: part });
    expect(JSON.stringify(layoutToJson(layoutOf(part.block, undefined).layout)).length).toBeLessThan(1000);
  });
});
