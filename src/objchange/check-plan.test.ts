import { expect, test } from "vitest";
import { block, blocks, computed, defaulted, nested, optional, value } from "../../test/fixtures/blocks.js";
import { formatPath, setOf, stringType, Unknown, unknown } from "../cty/index.js";
import { checkPlan } from "./index.js";

type Member = Parameters<typeof block>[0][string];
const rule = { name: optional(), id: computed() };
const [a, b] = [{ name: "a" }, { name: "b" }];

// name, schema of x, prior, config, planned, violations
const cases: [string, Member, unknown, unknown, unknown, string[]][] = [
  ["the configured value", optional(), "old", "a", "a", []],
  ["the prior value in its place", optional(), "A", "a", "A", []],
  ["a third value", optional(), "old", "a", "b", ['x: planned as "b", but configured as "a"']],
  [
    "a prior value that is no longer configured",
    optional(),
    "a",
    null,
    "a",
    ['x: planned as "a", but neither configured nor computed'],
  ],
  ["null for a configured value", optional(), null, "a", null, ['x: planned as null, but configured as "a"']],
  [
    "an unknown for a configured value",
    defaulted(),
    null,
    "a",
    unknown,
    ['x: planned as (unknown), but configured as "a"'],
  ],
  [
    "a guess at an unknown",
    optional(),
    null,
    unknown,
    "a",
    ['x: planned as "a", but configured as (unknown)'],
  ],
  ["an unknown without its refinements", optional(), null, new Unknown({ prefix: "a" }), unknown, []],
  ["anything for a computed attribute", computed(), "a", null, "b", []],
  ["anything for an unset default", defaulted(), "a", null, unknown, []],
  ["null for a write-only attribute", optional(stringType, { writeOnly: true }), null, "a", null, []],
  ["a set in another order", optional(setOf(stringType)), null, ["a", "b"], ["b", "a"], []],
  [
    "a single block from nowhere",
    blocks("single", rule),
    null,
    null,
    a,
    ['x: planned as {name: "a"}, but configured as null'],
  ],
  [
    "a single block dropped",
    blocks("single", rule),
    a,
    a,
    null,
    ['x: planned as null, but configured as {name: "a"}'],
  ],
  ["a group", blocks("group", rule), {}, a, b, ['x.name: planned as "b", but configured as "a"']],
  ["an unknown block left unknown", blocks("list", rule), [], unknown, unknown, []],
  [
    "a guess at an unknown block",
    blocks("list", rule),
    [],
    unknown,
    [],
    ["x: planned as [], but configured as (unknown)"],
  ],
  [
    "a block made unknown",
    blocks("set", rule),
    [],
    [],
    unknown,
    ["x: planned as (unknown), but configured as []; a block's attributes may be unknown, but not the block"],
  ],
  [
    "a member of a block list made unknown",
    blocks("list", rule),
    [],
    [a],
    [unknown],
    [
      'x[0]: planned as (unknown), but configured as {name: "a"}; a block\'s attributes may be unknown, but not the block',
    ],
  ],
  [
    "a member of a block set made unknown",
    blocks("set", rule),
    [],
    [a],
    [unknown],
    [
      'x: planned as [(unknown)], but configured as [{name: "a"}]; a block\'s attributes may be unknown, but not the block',
    ],
  ],
  [
    "null for no blocks",
    blocks("map", rule),
    {},
    {},
    null,
    ["x: planned as null, but configured as {}; where there are no blocks, the plan must be empty, not null"],
  ],
  ["any members in a set of blocks", blocks("set", rule), [], [a], [b, {}], []],
  [
    "a nested attribute made unknown",
    nested("single", rule),
    null,
    a,
    unknown,
    ['x: planned as (unknown), but configured as {name: "a"}'],
  ],
  ["a nested attribute kept whole", nested("list", rule), [a, b], [a], [a, b], []],
  [
    "a nested set that grows",
    nested("set", rule),
    null,
    [a],
    [a, b],
    ["x: the number of items is 2 in the plan, but 1 in the configuration"],
  ],
  ["a nested set whose members may merge", nested("set", rule), null, [a], [{ id: unknown }, a], []],
];
for (const [sort, nest] of [
  ["block", blocks],
  ["attribute", nested],
] as const) {
  cases.push(
    [`computed values in a list ${sort}`, nest("list", rule), [], [a], [{ ...a, id: unknown }], []],
    [
      `prior values in a list ${sort}`,
      nest("list", rule),
      [b],
      [a, a],
      [b, b],
      ['x[1].name: planned as "b", but configured as "a"'],
    ],
    [
      `every fault in a list ${sort}`,
      nest("list", rule),
      [],
      [a, b],
      [b, a],
      [
        'x[0].name: planned as "b", but configured as "a"',
        'x[1].name: planned as "a", but configured as "b"',
      ],
    ],
    [
      `a longer list ${sort}`,
      nest("list", rule),
      [],
      [a],
      [a, a],
      ["x: the number of items is 2 in the plan, but 1 in the configuration"],
    ],
    [
      `other keys in a map ${sort}`,
      nest("map", rule),
      {},
      { k: a },
      { l: a },
      ['x["k"]: configured, but missing from the plan', 'x["l"]: planned, but not configured'],
    ],
  );
}

test.each(cases)("planning %s", (_, x, prior, config, planned, expected) => {
  const schema = block({ x });
  const of = (data: unknown) => value(schema, { x: data });
  const violations = checkPlan(schema, { prior: of(prior), config: of(config), planned: of(planned) });
  expect(violations.map(({ path, message }) => `${formatPath(path)}: ${message}`)).toEqual(expected);
});

test("the object exists in the plan exactly when it is configured", () => {
  const schema = block(rule);
  const object = value(schema, a);
  expect(checkPlan(schema, { prior: object, config: null, planned: null })).toEqual([]);
  expect(checkPlan(schema, { prior: object, config: null, planned: object })).toMatchObject([{ path: [] }]);
  expect(checkPlan(schema, { prior: null, config: object, planned: null })).toMatchObject([{ path: [] }]);
});
