import { expect, test } from "vitest";
import { fromPlain, numberType, stringType, toPlain, unknown } from "../cty/index.js";
import { decodeConfig, flaggedPaths, isSensitivePath, nestedType, withoutWriteOnly } from "./index.js";

const blockOf = (attributes, blocks = {}) => ({
  attributes: new Map(Object.entries(attributes)),
  blocks: new Map(Object.entries(blocks)),
});
const inner = blockOf({
  port: { type: numberType, optional: true },
  key: { type: stringType, optional: true, sensitive: true },
});
const nested = { nesting: "list", block: inner };
const block = blockOf(
  {
    name: { type: stringType, required: true },
    id: { type: stringType, computed: true },
    token: { type: stringType, optional: true, writeOnly: true },
    routes: { type: nestedType(nested), nested, optional: true },
  },
  Object.fromEntries(
    ["single", "group", "list", "set", "map"].map((nesting) => [
      nesting,
      { nesting, block: inner, maxItems: 2 },
    ]),
  ),
);
const decode = (data) => decodeConfig(block, fromPlain(data));

test("what is absent is null, but for blocks that Terraform leaves empty", () => {
  const { value, problems } = decode({ name: 5 });
  expect(problems).toEqual([]);
  expect(toPlain(value)).toEqual({
    name: "5",
    id: null,
    token: null,
    routes: null,
    single: null,
    group: { port: null, key: null },
    list: [],
    set: [],
    map: {},
  });
});

test("every problem is reported, with its path", () => {
  const { problems } = decode({
    nme: "a",
    id: "x",
    list: [{}, {}, {}],
    map: { a: { port: "x" } },
    set: [null],
  });
  expect(problems.map(({ path, reason }) => [path, reason])).toEqual([
    [["nme"], 'there is no such attribute. Did you mean "name"?'],
    [["name"], "a value is required"],
    [["id"], "the provider sets this; it cannot be configured"],
    [["list"], "at most 2 are allowed"],
    [["set", 0], "expected an object, found null"],
    [["map", { key: "a" }, "port"], "expected number, found a string"],
  ]);
});

test("a set of blocks is counted after repeats are dropped, and not while it may yet shrink", () => {
  expect(decode({ name: "a", set: [{ port: 1 }, { port: "1" }, { port: 2 }] }).problems).toEqual([]);
  expect(decode({ name: "a", set: [{ port: 1 }, { port: unknown }, { port: 2 }] }).problems).toEqual([]);
});

test("sensitive values are found at any depth, and one in a set marks the set", () => {
  const secret = [{}, { key: "k" }];
  const { value } = decode({ name: "a", token: "t", routes: secret, set: secret, map: { m: { key: "k" } } });
  expect(flaggedPaths(block, value, "sensitive")).toEqual([
    ["routes", 1, "key"],
    ["set"],
    ["map", { key: "m" }, "key"],
  ]);
  expect(withoutWriteOnly(block, value).get("token")).toBeNull();
  expect(
    [["token"], ["list", 0, "key"], ["list", 0, "port"]].map((path) => isSensitivePath(block, path)),
  ).toEqual([true, true, false]);
});
