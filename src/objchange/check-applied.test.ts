import { expect, test } from "vitest";
import { block, blocks, computed, nested, optional, value } from "../../test/fixtures/blocks.js";
import {
  dynamicType,
  formatPath,
  listOf,
  mapOf,
  numberType,
  setOf,
  stringType,
  Unknown,
  unknown,
} from "../cty/index.js";
import { checkApplied } from "./index.js";

type Member = Parameters<typeof block>[0][string];
const rule = { name: optional(), id: computed() };
const [a, b] = [{ name: "a" }, { name: "b" }];
const [list, set, map] = [
  optional(listOf(stringType)),
  optional(setOf(stringType)),
  optional(mapOf(stringType)),
];
const aboveOne = new Unknown({ min: { value: 1, inclusive: false }, max: { value: 5, inclusive: true } });

// name, schema of x, planned, actual, violations
test.each<[string, Member, unknown, unknown, string[]]>([
  ["a value kept", optional(), "a", "a", []],
  ["a value changed", optional(), "a", "b", ['x: planned as "a", but now "b"']],
  ["a value dropped", optional(), "a", null, ['x: planned as "a", but now null']],
  ["null turned empty", list, null, [], ["x: planned as null, but now []"]],
  ["a known value made unknown", optional(), "a", unknown, ['x: planned as "a", but now (unknown)']],
  [
    "a number that differs beyond 2^53",
    optional(numberType),
    2n ** 53n + 1n,
    2n ** 53n,
    ["x: planned as 9007199254740993, but now 9007199254740992"],
  ],
  ["an unknown filled in", optional(), unknown, "a", []],
  ["an unknown still unknown", optional(), new Unknown({ prefix: "a" }), unknown, []],
  [
    "a promise of a value broken",
    optional(),
    new Unknown({ notNull: true }),
    null,
    ["x: planned as (unknown, not null), but now null"],
  ],
  ["a prefix kept", optional(), new Unknown({ prefix: "a" }), "ab", []],
  [
    "a prefix broken",
    optional(),
    new Unknown({ prefix: "a" }),
    "ba",
    ['x: planned as (unknown, starting with "a"), but now "ba"'],
  ],
  ["an inclusive bound met", optional(numberType), aboveOne, 5, []],
  [
    "an exclusive bound met",
    optional(numberType),
    aboveOne,
    1,
    ["x: planned as (unknown, above 1, at most 5), but now 1"],
  ],
  [
    "a length exceeded",
    list,
    new Unknown({ maxLength: 1 }),
    ["a", "b"],
    ['x: planned as (unknown, of length 1 or less), but now ["a", "b"]'],
  ],
  [
    "every change in a list",
    list,
    ["a", unknown, "c"],
    ["b", "b"],
    ['x[0]: planned as "a", but now "b"', 'x[2]: planned as "c", but now missing'],
  ],
  ["a new key", map, {}, { k: "a" }, ['x["k"]: not planned, but now "a"']],
  ["a set in another order", set, ["a", "b"], ["b", "a"], []],
  ["a set that shrinks", set, ["a", unknown], ["a"], []],
  ["a set that grows", set, [unknown], ["a", "b"], ["x: the number of items was planned as 1, but is now 2"]],
  ["a member lost", set, ["a", "b"], ["a", "c"], ['x: the planned member "b" is not in the result']],
  [
    "a member from nowhere",
    set,
    ["a", new Unknown({ prefix: "a" })],
    ["a", "b"],
    ['x: the member "b" was not planned'],
  ],
  ["an untyped null filled in", optional(dynamicType), null, "a", []],
  [
    "a dynamic value of another type",
    optional(dynamicType),
    "1",
    1,
    ["x: planned with type string, but now number"],
  ],
  ["an unknown inside a dynamic value", optional(dynamicType), { k: unknown }, { k: [1] }, []],
  ["a single block dropped", blocks("single", rule), a, null, ['x: planned as {name: "a"}, but now null']],
  ["an unknown single block dropped", blocks("single", rule), unknown, null, []],
  ["an unknown list of blocks", blocks("list", rule), unknown, [a, b], []],
  ["null for a list of blocks", blocks("list", rule), [a], null, []],
  [
    "null for a nested attribute",
    nested("list", rule),
    [a],
    null,
    ['x: planned as [{name: "a"}], but now null'],
  ],
  [
    "a block added",
    blocks("list", rule),
    [a],
    [b, a],
    ["x: the number of items was planned as 1, but is now 2"],
  ],
  [
    "a change in a map of blocks",
    blocks("map", rule),
    { k: a },
    { k: b },
    ['x["k"].name: planned as "a", but now "b"'],
  ],
  [
    "a set of blocks completed",
    blocks("set", rule),
    [
      { ...a, id: unknown },
      { ...b, id: unknown },
    ],
    [
      { ...b, id: "j" },
      { ...a, id: "i" },
    ],
    [],
  ],
  [
    "a set of blocks changed",
    blocks("set", rule),
    [{ ...a, id: unknown }],
    [{ ...b, id: "j" }],
    ['x: the planned member {id: (unknown), name: "a"} is not in the result'],
  ],
])("applying with %s", (_, x, planned, actual, expected) => {
  const schema = block({ x });
  const violations = checkApplied(schema, {
    planned: value(schema, { x: planned }),
    actual: value(schema, { x: actual }),
  });
  expect(violations.map(({ path, message }) => `${formatPath(path)}: ${message}`)).toEqual(expected);
});

test("the object exists exactly when it was planned to", () => {
  const schema = block(rule);
  const object = value(schema, a);
  expect(checkApplied(schema, { planned: null, actual: null })).toEqual([]);
  expect(checkApplied(schema, { planned: object, actual: null })).toMatchObject([{ path: [] }]);
  expect(checkApplied(schema, { planned: null, actual: object })).toMatchObject([{ path: [] }]);
});
