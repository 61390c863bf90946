import { describe, expect, test } from "vitest";
import { block, blocks, nested, optional, value } from "../../test/fixtures/blocks.js";
import { listOf, mapOf, type Path, PathSet, stringType, valueAt } from "../cty/index.js";
import { impliedType } from "../schema/index.js";
import { checkApplied, checkPlan, createViewer } from "./index.js";

const sensitive = optional(stringType, { sensitive: true });
const schema = block({
  plain: optional(),
  items: optional(listOf(stringType)),
  tags: optional(mapOf(stringType)),
  password: sensitive,
  token: optional(stringType, { writeOnly: true }),
  vault: nested("map", { text: optional() }, { sensitive: true }),
  users: blocks("set", { name: optional(), password: sensitive }),
  login: blocks("single", { name: optional(), password: sensitive }),
});

describe("violations", () => {
  // name, data around the text, secret paths, where the violation is reported
  test.each<[string, (text: string) => object, Path[], Path]>([
    ["a sensitive attribute", (password) => ({ password }), [], ["password"]],
    ["a write-only attribute", (token) => ({ token }), [], ["token"]],
    ["a secret input", (plain) => ({ plain }), [["plain"]], ["plain"]],
    ["the keys of a sensitive map", (key) => ({ vault: { [key]: {}, [`${key}2`]: {} } }), [], ["vault"]],
    ["the keys of a secret map", (key) => ({ tags: { [key]: "v" } }), [["tags"]], ["tags"]],
    [
      "a block that holds a sensitive attribute",
      (password) => ({ login: password === "hush1" ? { password } : null }),
      [],
      ["login"],
    ],
  ])("withhold %s", (_, data, secrets, path) => {
    const [first, second] = [value(schema, data("hush1")), value(schema, data("hush2"))];
    for (const violations of [
      checkPlan(schema, { prior: null, config: first, planned: second }, PathSet.of(secrets)),
      checkApplied(schema, { planned: first, actual: second }, PathSet.of(secrets)),
    ]) {
      expect(violations.map((violation) => violation.path)).toEqual([path]);
      expect(JSON.stringify(violations)).not.toContain("hush");
    }
  });

  test("withhold a set member that holds a sensitive attribute", () => {
    const [planned = null, actual = null] = ["hush1", "hush2"].map((password) =>
      value(schema, { users: [{ password }] }),
    );
    expect(checkApplied(schema, { planned, actual })).toEqual([
      { path: ["users"], message: "the planned member (sensitive) is not in the result" },
    ]);
  });
});

describe("a viewer", () => {
  const showValue = (block, root, path, secrets) =>
    createViewer(block, [root], secrets).show(path, valueAt(impliedType(block), root, path)?.value ?? null);

  test.each<[string, object, Path, string]>([
    ["text", { plain: 'a"b' }, ["plain"], '"a\\"b"'],
    ["long text", { plain: "x".repeat(100) }, ["plain"], `"${"x".repeat(60)}"...`],
    ["a long list", { items: [..."abcdef"] }, ["items"], '["a", "b", "c", "d", and 2 more]'],
    ["a map", { tags: { "a b": "c" } }, ["tags"], '{"a b": "c"}'],
    ["what is not there", {}, ["items", 3], "null"],
    [
      "the neighbour of a sensitive value",
      { login: { name: "a", password: "hush" } },
      ["login", "name"],
      '"a"',
    ],
    ["the parent of a sensitive value", { login: { password: "hush" } }, ["login"], "(sensitive)"],
    [
      "the child of a sensitive value",
      { vault: { k: { text: "hush" } } },
      ["vault", { key: "k" }, "text"],
      "(sensitive)",
    ],
    [
      "a copy of a sensitive value",
      { password: "correct horse", plain: "db://correct horse@host" },
      ["plain"],
      "(sensitive)",
    ],
  ])("%s", (_, data, path, expected) => {
    expect(showValue(schema, value(schema, data), path, PathSet.none)).toBe(expected);
  });

  test("the parent of a secret", () => {
    const root = value(schema, { tags: { k: "hush" } });
    expect(showValue(schema, root, ["tags"], PathSet.of([["tags", { key: "k" }]]))).toBe("(sensitive)");
  });
});
