import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  anyBlock,
  anyValue,
  block,
  blocks,
  computed,
  defaulted,
  nested,
  optional,
  value,
} from "../../../test/fixtures/blocks.js";
import {
  dynamicType,
  equals,
  listOf,
  mapOf,
  type Path,
  PathSet,
  setOf,
  stringType,
  unknown,
} from "../../cty/index.js";
import { blockMapping, layoutFromJson, type Mapping } from "../../naming/index.js";
import { impliedType } from "../../schema/index.js";
import { changedProperties, describeSupplied, detailedDiff } from "./index.js";

const rule = { from_port: optional(), note: optional(), mode: defaulted(), id: computed() };
const schema = block({
  name: optional(),
  arn: computed(),
  tier: defaulted(),
  tags: optional(mapOf(stringType)),
  zone: optional(listOf(stringType)),
  cidr: optional(setOf(stringType)),
  extra: optional(dynamicType),
  vault: optional(mapOf(stringType), { sensitive: true }),
  token: optional(stringType, { writeOnly: true }),
  rule: blocks("set", rule),
  step: blocks("list", rule),
  route: nested("map", rule),
  log_config: blocks("list", rule, { maxItems: 1 }),
  owner: blocks("single", rule),
});

interface Case {
  prior: object;
  /** By default, the plan. */
  config?: object;
  planned: object;
  replace?: Path[];
  secrets?: Path[];
}

function diff(
  { prior, planned, config = planned, replace = [], secrets = [] }: Case,
  mapping: Mapping = blockMapping(schema),
) {
  const versions = {
    prior: value(schema, prior),
    config: value(schema, config),
    planned: value(schema, planned),
  };
  return Object.fromEntries(
    detailedDiff({ ...versions, mapping, replace, secrets: PathSet.of(secrets) }).detail,
  );
}

const port = (from_port: unknown, more = {}) => ({ from_port, ...more });
const stored = (...ports: string[]) => ports.map((each) => port(each, { id: `id-${each}`, mode: "auto" }));
const pending = (...ports: unknown[]) => ports.map((each) => port(each, { id: unknown, mode: "auto" }));
const written = (...ports: unknown[]) => ports.map((each) => port(each));

const table = (cases: [string, Case, Record<string, string>][]) =>
  test.each(cases)("%s", (_, given, expected) => expect(diff(given)).toEqual(expected));

describe("properties", () => {
  table([
    ["no change", { prior: { name: "a" }, planned: { name: "a" } }, {}],
    [
      "added, changed and removed",
      { prior: { name: "a", tier: "t" }, planned: { tier: "u", tags: { k: "v" } } },
      { name: "delete", tier: "update", tags: "add" },
    ],
    [
      "map keys, verbatim",
      { prior: { tags: { a_b: "1", "c.d": "1" } }, planned: { tags: { a_b: "2", e: "1" } } },
      { "tags.a_b": "update", 'tags["c.d"]': "delete", "tags.e": "add" },
    ],
    [
      "inside a map of objects",
      { prior: { route: { k: port("1") } }, planned: { route: { k: port("2") } } },
      { "route.k.fromPort": "update" },
    ],
    [
      "inside a dynamic value",
      { prior: { extra: { a_b: ["x", "y"] } }, planned: { extra: { a_b: ["x", "z"] } } },
      { "extra.a_b[1]": "update" },
    ],
    ["the type of a dynamic value", { prior: { extra: "1" }, planned: { extra: 1 } }, { extra: "update" }],
    [
      "a flattened block has no index",
      { prior: { log_config: written("1") }, planned: { log_config: written("2") } },
      { "logConfig.fromPort": "update" },
    ],
    [
      "a flattened block is added",
      { prior: {}, planned: { log_config: written("1") } },
      { logConfig: "add" },
    ],
    [
      "a flattened block is removed",
      { prior: { log_config: written("1") }, planned: {} },
      { logConfig: "delete" },
    ],
    [
      "a list by index",
      { prior: { step: written("1", "2") }, planned: { step: written("2", "1") } },
      { "steps[0].fromPort": "update", "steps[1].fromPort": "update" },
    ],
    [
      "an insertion is one change",
      { prior: { zone: ["a", "b", "c"] }, planned: { zone: ["a", "x", "b", "c"] } },
      { "zones[1]": "add" },
    ],
    [
      "so is a removal",
      { prior: { zone: ["a", "b", "c"] }, planned: { zone: ["b", "c"] } },
      { "zones[0]": "delete" },
    ],
  ]);

  test("an object that was published as a list has an index", () => {
    const mapping = blockMapping(schema, layoutFromJson({ "owner[]": {} }));
    expect(diff({ prior: { owner: port("1") }, planned: { owner: port("2") } }, mapping)).toEqual({
      "owners[0].fromPort": "update",
    });
  });
});

describe("what the provider changes", () => {
  table([
    [
      "a value is named",
      { prior: { name: "a", tier: "t" }, config: { name: "b" }, planned: { name: "b", tier: "u" } },
      { name: "update", tier: "update" },
    ],
    [
      "an unknown is not, beside a cause",
      { prior: { name: "a", arn: "x" }, config: { name: "b" }, planned: { name: "b", arn: unknown } },
      { name: "update" },
    ],
    ["nor is null for empty", { prior: { name: "a", tags: {} }, planned: { name: "b" } }, { name: "update" }],
    [
      "an unknown is named if it is all",
      { prior: { arn: "x" }, config: {}, planned: { arn: unknown } },
      { arn: "update" },
    ],
    [
      "the program's own unknown is a cause",
      { prior: { name: "a", tier: "t" }, planned: { name: "b", tier: unknown } },
      { name: "update", tier: "update" },
    ],
  ]);
});

test("values that the provider plans are named once, and listed without their secrets", () => {
  const versions = {
    prior: value(schema, { name: "a", tags: { env: "dev", old: "x", key: "k1" }, vault: { a: "1" } }),
    config: value(schema, { name: "b" }),
    planned: value(schema, { name: "b", tags: { env: "prod", key: "k2", new: "y" }, vault: { b: "2" } }),
  };
  const secrets = PathSet.of([["tags", { key: "key" }]]);
  const { detail, supplied } = detailedDiff({
    ...versions,
    mapping: blockMapping(schema),
    replace: [],
    secrets,
  });
  expect(Object.fromEntries(detail)).toEqual({ name: "update", tags: "update", vault: "update" });
  expect(describeSupplied(schema, versions, secrets, [...supplied.values()].flat()).split("\n")).toEqual([
    "The provider plans these values:",
    '  ~ tags.env: "dev" => "prod"',
    '  - tags.old: "x"',
    "  ~ tags.key: (sensitive) => (sensitive)",
    '  + tags.new: "y"',
    "  ~ vault: (sensitive) => (sensitive)",
  ]);
});

describe("sets", () => {
  table([
    ["order is no change", { prior: { cidr: ["a", "b"] }, planned: { cidr: ["b", "a"] } }, {}],
    [
      "a new member has the program's index",
      {
        prior: { rule: stored("1", "2", "3") },
        config: { rule: written("3", "9", "2", "1") },
        planned: { rule: [...stored("1", "2", "3"), ...pending("9")] },
      },
      { "rules[1]": "add" },
    ],
    [
      "also when every id becomes unknown",
      {
        prior: { rule: stored("1", "2", "3") },
        config: { rule: written("9", "3", "2", "1") },
        planned: { rule: pending("1", "2", "3", "9") },
      },
      { "rules[0]": "add" },
    ],
    [
      "a removed member has its stored index",
      {
        prior: { rule: stored("1", "2", "3") },
        config: { rule: written("3", "1") },
        planned: { rule: pending("1", "3") },
      },
      { "rules[1]": "delete" },
    ],
    [
      "an edit in place is shown in depth",
      {
        prior: { rule: stored("1", "2") },
        config: { rule: written("1", "9") },
        planned: { rule: pending("9", "1") },
      },
      { "rules[1].fromPort": "update" },
    ],
    [
      "an edit elsewhere is a removal and an addition",
      {
        prior: { rule: stored("1", "2") },
        config: { rule: written("9", "1") },
        planned: { rule: pending("1", "9") },
      },
      { "rules[0]": "add", "rules[1]": "delete" },
    ],
    [
      "a member that sets less does not claim another's plan",
      {
        prior: { rule: stored("1") },
        config: { rule: [port("1"), port("1", { note: "n" })] },
        planned: { rule: [port("1", { note: "n", mode: "auto" }), ...stored("1")] },
      },
      { "rules[1]": "add" },
    ],
    [
      "the legacy SDK's empty text in other members is no change",
      {
        prior: { rule: [port("1", { note: "" }), port("2", { note: "" })] },
        planned: { rule: written("2", "1", "9") },
      },
      { "rules[2]": "add" },
    ],
    [
      "a member that the program does not know yet",
      { prior: { name: "a", cidr: ["a", "b"] }, planned: { name: "b", cidr: [unknown, "a"] } },
      { name: "update", "cidrs[0]": "add", "cidrs[1]": "delete" },
    ],
    [
      "a member that the provider adds",
      { prior: { cidr: ["a"] }, config: { cidr: ["a"] }, planned: { cidr: ["0", "a"] } },
      { "cidrs[1]": "add" },
    ],
  ]);
});

describe("replacements", () => {
  table([
    [
      "mark only what forces them",
      { prior: { name: "a", tier: "t" }, planned: { name: "b", tier: "u" }, replace: [["name"]] },
      { name: "update-replace", tier: "update" },
    ],
    [
      "mark the changes beneath a path",
      { prior: { tags: { a: "1" } }, planned: { tags: { b: "1" } }, replace: [["tags"]] },
      { "tags.a": "delete-replace", "tags.b": "add-replace" },
    ],
    [
      "mark a change above a path",
      { prior: {}, planned: { log_config: written("1") }, replace: [["log_config", 0, "from_port"]] },
      { logConfig: "add-replace" },
    ],
    [
      "mark the member of a set",
      {
        prior: { rule: stored("1") },
        config: { rule: written("1", "2") },
        planned: { rule: pending("1", "2") },
        replace: [["rule"]],
      },
      { "rules[1]": "add-replace" },
    ],
    [
      "name an unknown that forces them",
      {
        prior: { name: "a", arn: "x", tier: "t" },
        config: { name: "b" },
        planned: { name: "b", arn: unknown, tier: unknown },
        replace: [["tier"]],
      },
      { name: "update", tier: "update-replace" },
    ],
    [
      "name a write-only attribute",
      { prior: {}, config: { token: "t" }, planned: {}, replace: [["token"]] },
      { token: "update-replace" },
    ],
    [
      "follow the provider's indexes",
      {
        prior: { step: written("1") },
        planned: { step: written("0", "1") },
        replace: [["step", 0, "from_port"]],
      },
      { "steps[0].fromPort": "update-replace", "steps[1]": "add" },
    ],
  ]);
});

describe("secrets", () => {
  table([
    [
      "a sensitive map hides its keys",
      { prior: { vault: { a: "1" } }, planned: { vault: { b: "1" } }, replace: [["vault", { key: "b" }]] },
      { vault: "update-replace" },
    ],
    [
      "so does a secret map",
      { prior: { tags: { a: "1" } }, planned: { tags: { b: "1" } }, secrets: [["tags"]] },
      { tags: "update" },
    ],
    [
      "so does one that forces a replacement unchanged",
      {
        prior: { tags: { a: "1" } },
        planned: { tags: { a: "1" } },
        secrets: [["tags"]],
        replace: [["tags", { key: "a" }]],
      },
      { tags: "update-replace" },
    ],
    [
      "a secret entry keeps its key",
      { prior: { tags: { a: "1" } }, planned: { tags: { a: "2" } }, secrets: [["tags", { key: "a" }]] },
      { "tags.a": "update" },
    ],
  ]);
});

test("a diff is empty exactly when nothing changes, and marks a replacement exactly when there is one", () => {
  const cases = anyBlock().chain((own) => {
    const type = impliedType(own);
    return fc.record({
      own: fc.constant(own),
      prior: anyValue(type, false),
      config: anyValue(type, true),
      planned: anyValue(type, true),
      forced: fc.boolean(),
    });
  });
  fc.assert(
    fc.property(cases, ({ own, forced, ...versions }) => {
      const request = {
        ...versions,
        mapping: blockMapping(own),
        replace: forced ? [["m0"]] : [],
        secrets: PathSet.none,
      };
      const kinds = [...detailedDiff(request).detail.values()];
      expect(kinds.length > 0).toBe(forced || !equals(impliedType(own), versions.prior, versions.planned));
      expect(kinds.some((kind) => kind.endsWith("-replace"))).toBe(forced);
    }),
  );
});

test("changedProperties gives each top-level name once", () => {
  const paths = ["tags.b", 'tags["a.b"]', "rules[0].id", '["odd.name"].x'];
  expect(changedProperties(new Map(paths.map((path) => [path, "update"])))).toEqual([
    "odd.name",
    "rules",
    "tags",
  ]);
});
