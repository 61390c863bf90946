import { describe, expect, test } from "vitest";
import { block, blocks, computed, defaulted, nested, optional, value } from "../../test/fixtures/blocks.js";
import { setOf, stringType, toPlain, unknown } from "../cty/index.js";
import type { Block } from "../schema/index.js";
import { normalizeBlocks, proposedNew } from "./index.js";

const rule = { name: optional(), port: defaulted(), id: computed() };
const flat = block(rule);
const holding = (member: Parameters<typeof block>[0][string]) => block({ x: member });

describe("proposedNew", () => {
  // name, schema, prior, config, proposed
  const cases: [string, Block, unknown, unknown, unknown][] = [
    ["nothing before or after", flat, null, null, null],
    ["computed attributes are null on create", flat, null, { name: "a" }, { name: "a" }],
    ["unset computed attributes keep their value", flat, { port: "1", id: "i" }, {}, { port: "1", id: "i" }],
    [
      "the configuration wins",
      flat,
      { name: "a", port: "1" },
      { name: "b", port: "2" },
      { name: "b", port: "2" },
    ],
    ["an attribute that is not computed is dropped", flat, { name: "a" }, {}, {}],
    ["an unknown is not unset", flat, { port: "1" }, { port: unknown }, { port: unknown }],
    ["a group merges", holding(blocks("group", rule)), { x: { id: "i" } }, {}, { x: { id: "i" } }],
    [
      "an unknown block stays unknown",
      holding(blocks("list", rule)),
      { x: [{ id: "i" }] },
      { x: unknown },
      { x: unknown },
    ],
    [
      "an unknown member of a block list stays unknown",
      holding(blocks("list", rule)),
      { x: [{ id: "i" }] },
      { x: [unknown] },
      { x: [unknown] },
    ],
    [
      "an unknown member of a nested attribute is spelt out",
      holding(nested("list", rule)),
      { x: [{ id: "i" }] },
      { x: [unknown, unknown] },
      { x: [{ name: unknown, port: unknown, id: unknown }, unknown] },
    ],
    [
      "a null member of a nested attribute stays null",
      holding(nested("list", rule)),
      { x: [{ id: "i" }] },
      { x: [null] },
      { x: [null] },
    ],
    [
      "a computed nested attribute keeps what the provider chose",
      holding(nested("single", rule, { computed: true })),
      { x: { port: "1" } },
      {},
      { x: { port: "1" } },
    ],
    [
      "a computed nested attribute drops what was configured",
      holding(nested("list", rule, { computed: true })),
      { x: [{ name: "a" }] },
      {},
      {},
    ],
    [
      "a computed-only nested attribute keeps everything",
      holding(nested("list", rule, { computed: true, optional: false })),
      { x: [{ name: "a" }] },
      {},
      { x: [{ name: "a" }] },
    ],
    [
      "a member that differs in a nested set is a new member",
      holding(blocks("set", { ...rule, tags: defaulted(setOf(stringType)) })),
      { x: [{ name: "a", id: "i", tags: ["t"] }] },
      { x: [{ name: "a" }] },
      { x: [{ name: "a" }] },
    ],
    [
      "a member that gains a nested block is the same member",
      holding(blocks("set", { id: computed(), y: blocks("list", rule) })),
      { x: [{ id: "i" }] },
      { x: [{ y: [{ name: "a" }] }] },
      { x: [{ id: "i", y: [{ name: "a" }] }] },
    ],
    [
      "a member that loses a nested block is a new member",
      holding(blocks("set", { id: computed(), y: blocks("list", rule) })),
      { x: [{ id: "i", y: [{ name: "a" }] }] },
      { x: [{}] },
      { x: [{}] },
    ],
  ];
  for (const [sort, nest] of [
    ["block", blocks],
    ["attribute", nested],
  ] as const) {
    cases.push(
      [
        `a single ${sort} merges`,
        holding(nest("single", rule)),
        { x: { id: "i" } },
        { x: { name: "a" } },
        { x: { name: "a", id: "i" } },
      ],
      [`a single ${sort} can be removed`, holding(nest("single", rule)), { x: { id: "i" } }, {}, {}],
      [
        `a list ${sort} pairs by index`,
        holding(nest("list", rule)),
        { x: [{ name: "a", id: "i" }] },
        { x: [{ name: "b" }, { name: "a" }] },
        { x: [{ name: "b", id: "i" }, { name: "a" }] },
      ],
      [
        `a map ${sort} pairs by key`,
        holding(nest("map", rule)),
        { x: { k: { id: "i" }, gone: { id: "j" } } },
        { x: { l: {}, k: {} } },
        { x: { l: {}, k: { id: "i" } } },
      ],
      [
        `a set ${sort} pairs by what is configured, in the program's order`,
        holding(nest("set", rule)),
        {
          x: [
            { name: "a", id: "i" },
            { name: "b", id: "j" },
          ],
        },
        { x: [{ name: "c" }, { name: "b" }, { name: "a" }] },
        { x: [{ name: "c" }, { name: "b", id: "j" }, { name: "a", id: "i" }] },
      ],
      [
        `a set ${sort} lets the member that sets more choose first`,
        holding(nest("set", rule)),
        {
          x: [
            { port: "1", id: "i" },
            { port: "2", id: "j" },
          ],
        },
        { x: [{}, { port: "1" }] },
        {
          x: [
            { port: "2", id: "j" },
            { port: "1", id: "i" },
          ],
        },
      ],
      [
        `a set ${sort} pairs no member that holds an unknown`,
        holding(nest("set", rule)),
        { x: [{ name: "a", id: "i" }] },
        { x: [{ name: unknown }] },
        { x: [{ name: unknown }] },
      ],
    );
  }

  test.each(cases)("%s", (_, schema, prior, config, proposed) => {
    const result = proposedNew(schema, value(schema, prior), value(schema, config));
    expect(toPlain(result)).toEqual(toPlain(value(schema, proposed)));
  });
});

describe("normalizeBlocks", () => {
  const inner = { name: optional(), y: blocks("set", { id: computed() }) };
  const stub = { name: unknown, y: [{ id: unknown }] };
  test.each<[string, Block, unknown, unknown]>([
    ["a null list is empty", holding(blocks("list", inner)), { x: null }, { x: [] }],
    ["so is one further down", holding(blocks("list", inner)), { x: [{ y: null }] }, { x: [{ y: [] }] }],
    ["a null group is an empty object", holding(blocks("group", inner)), { x: null }, { x: {} }],
    ["a null single block stays", holding(blocks("single", inner)), { x: null }, { x: null }],
    ["an unknown set is one block of unknowns", holding(blocks("set", inner)), { x: unknown }, { x: [stub] }],
    [
      "an unknown single block is a block of unknowns",
      holding(blocks("single", inner)),
      { x: unknown },
      { x: stub },
    ],
    ["a map is untouched", holding(blocks("map", inner)), { x: null }, { x: null }],
    ["an attribute is untouched", holding(nested("list", rule)), { x: null }, { x: null }],
    ["an object that is gone stays gone", holding(blocks("list", inner)), null, null],
  ])("%s", (_, schema, given, expected) => {
    expect(toPlain(normalizeBlocks(schema, value(schema, given)))).toEqual(toPlain(value(schema, expected)));
  });
});
