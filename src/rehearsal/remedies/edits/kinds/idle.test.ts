import { expect, test } from "vitest";
import { edit, json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const name = t.string();
const gone = (fields, added = {}) => [release({ name, ...fields }), release({ name, ...added })];
const classic = gone({ classic: t.bool().default(false) });
const gpu = gone({ gpu: t.block("list", { type: t.string() }) });
const dynamic = [
  'dynamic "gpu" {',
  "  for_each = var.all",
  "  content {",
  "    type = gpu.value",
  "  }",
  "}",
];

table([
  ["null goes", classic, x("classic = null", 'name    = "n"'), x('name = "n"')],
  [
    "the default goes, and its comment stays",
    classic,
    x('name    = "n"', "classic = false # why"),
    x('name = "n"', "# why"),
  ],
  ["the last member in JSON", classic, json('"name": "n",\n        "classic": false'), json('"name": "n"')],
  [
    "an empty dynamic block goes with its blank line",
    gpu,
    x('name = "n"', "", ...dynamic),
    x('name = "n"'),
    { units: [{ all: [] }] },
  ],
  [
    "not if one unit fills it",
    gpu,
    x(...dynamic),
    null,
    { units: [{ all: [] }, { all: ["a"] }], left: ["rule 4"] },
  ],
  [
    "a value with an effect stays, though the plan would be empty",
    classic,
    x("classic = var.c"),
    null,
    { units: [{ c: false }, { c: true }], left: ["rule 4"] },
  ],
  [
    "so does one that has become read-only",
    gone({ versioning: t.bool().optional().computed() }, { versioning: t.bool().computed() }),
    x("versioning = true"),
    null,
    { left: ["rule 4"] },
  ],
  [
    "a write-only value is in no plan, and stays",
    gone({ key: t.string().writeOnly() }),
    x('key = "k"'),
    null,
    { left: ["rule 4"] },
  ],
  [
    "under ignore_changes the value was never seen",
    classic,
    x("classic = var.c", "lifecycle {", "  ignore_changes = [name, classic]", "}"),
    x("classic = var.c", "lifecycle {", "  ignore_changes = [name]", "}"),
    { units: [{ c: false }], left: ["rule 4"] },
  ],
  [
    "a variable that is null may be meant for a new argument with a like name",
    gone({ disk_size: t.number() }, { volume_size: t.number() }),
    x("disk_size = var.n"),
    null,
    { units: [{ n: null }], left: ["- disk_size = var.n"] },
  ],
  [
    "an argument that the schema keeps and the validator refuses",
    gone(
      { source: t.string().default("") },
      {
        source: t
          .string()
          .optional()
          .computed()
          .check(() => "is not supported"),
      },
    ),
    x('name   = "n"', 'source = ""'),
    x('name = "n"'),
  ],
]);

test("a variable that is left unused is named", async () => {
  const { edits } = await edit(classic, x("classic = var.c"), { units: [{ c: null }] });
  expect(edits[0].candidate.summary).toBe("`classic` is removed. Nothing uses `var.c` any more.");
});
