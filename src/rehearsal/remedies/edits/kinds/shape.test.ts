import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const fields = { name: t.string(), value: t.string() };
const lists = [release({ set: t.block("list", fields) }), release({ set: t.nested("list", fields) })];
const emptyAsNull = [
  lists[0],
  release(
    { set: t.nested("list", fields) },
    { upgrade: ({ id, set }) => ({ id, set: set.length > 0 ? set : null }) },
  ),
];
const single = [
  lists[0],
  release({ set: t.nested("single", fields) }, { upgrade: ({ id, set }) => ({ id, set: set[0] }) }),
];
const deep = [t.block, t.nested].map((make) =>
  release({ set: make("list", { name: t.string(), tag: make("list", fields) }) }),
);
const dynamic = [
  'dynamic "set" {',
  "  for_each = var.all",
  "  content {",
  "    name  = set.key # why",
  '    value = "v-${set.value}"',
  "  }",
  "}",
];
const loop = ["[for set_key, set in var.all : {", "  name  = set_key # why", '  value = "v-${set}"', "}]"];
const around = (lines, before, after) => [before + lines[0], ...lines.slice(1, -1), lines.at(-1) + after];
const all = { units: [{ all: { a: "1" } }] };

table([
  [
    "blocks become a list",
    lists,
    x("set {", '  name = "a"', "}", "", "set {", '  name = "b"', "}"),
    x("set = [{", '  name = "a"', "  }, {", '  name = "b"', "}]"),
  ],
  ["a dynamic block becomes a for", lists, x(...dynamic), x(...around(loop, "set = ", "")), all],
  [
    "both together",
    lists,
    x('set { name = "a" }', ...dynamic),
    x(...around(loop, 'set = concat([{ name = "a" }], ', ")")),
    all,
  ],
  ["one block becomes an object", single, x("set {", '  name = "a"', "}"), x("set = {", '  name = "a"', "}")],
  ["a dynamic one too", single, x(...dynamic), x(...around(loop, "set = one(", ")")), all],
  [
    "no block is null where the upgrader makes it so",
    emptyAsNull,
    x(...dynamic),
    x(...around(loop, "set = try(coalescelist(", "), null)")),
    { units: [{ all: {} }] },
  ],
  [
    "blocks within blocks",
    deep,
    x(
      'dynamic "set" {',
      "  for_each = var.all",
      "  iterator = one",
      "  content {",
      '    dynamic "tag" {',
      "      for_each = [one.value]",
      "      content {",
      "        name = tag.value",
      "      }",
      "    }",
      "  }",
      "}",
    ),
    x("set = [for one in var.all : {", "  tag = [for tag in [one] : {", "    name = tag", "  }]", "}]"),
    all,
  ],
  ["JSON gains its list", lists, json('"set": { "name": "a" }'), json('"set": [{ "name": "a" }]')],
  [
    "a dynamic block in JSON",
    lists,
    json('"dynamic": { "set": { "for_each": "${var.all}", "content": { "name": "${set.value}" } } }'),
    json('"set": "${[for set in var.all : { name = set }]}"'),
    all,
  ],
  [
    "a list becomes blocks",
    lists.toReversed(),
    x('set = [{ name = "a" }, { value = "b" }]'),
    x("set {", '  name = "a"', "}", "", "set {", '  value = "b"', "}"),
  ],
  [
    "an expression becomes a dynamic block",
    lists.toReversed(),
    x("set = var.all"),
    x(
      'dynamic "set" {',
      "  for_each = var.all == null ? [] : var.all",
      "  content {",
      "    name  = try(set.value.name, null)",
      "    value = try(set.value.value, null)",
      "  }",
      "}",
    ),
    { units: [{ all: [{ name: "a" }] }] },
  ],
]);
