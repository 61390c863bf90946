import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const old = release({ size: t.number() });
const taking = (fields = { size: t.number() }, move = (state) => state) => ({
  schema: fields,
  moveFrom: { a_b: move },
});
const pair = (others) => [old, release(null, { others })];
const rest = (type) => `\noutput "o" {\n  value      = ${type}.x.id\n  depends_on = [${type}.x]\n}\n`;
const moved = (line) => `${x(line).replace("a_b", "a_c")}\nmoved {\n  from = a_b.x\n  to   = a_c.x\n}\n`;
const read = () => ({ found: "f" });
const schema = { found: t.string().computed() };

table([
  [
    "the type, its references and a moved block",
    pair({ a_c: taking(), a_d: { schema: {} } }),
    x("size = 1") + rest("a_b"),
    moved("size = 1") + rest("a_c"),
  ],
  [
    "an argument is renamed on the way",
    pair({ a_c: taking({ gb: t.number() }, ({ id, size }) => ({ id, gb: size })) }),
    x("size = 1"),
    moved("gb = 1"),
  ],
  [
    "JSON",
    pair({ a_c: taking() }),
    json('"size": 1'),
    json('"size": 1', ',\n  "moved": [{ "from": "a_b.x", "to": "a_c.x" }]').replace('"a_b":', '"a_c":'),
  ],
  [
    "a like type that cannot take the state is no edit",
    pair({ a_b_v2: { schema: { size: t.number() } } }),
    x("size = 1"),
    null,
    { left: ["rule none"] },
  ],
  ["nor are two that can", pair({ a_c: taking(), a_d: taking() }), x("size = 1"), null, { left: ["+}"] }],
  [
    "a data source follows its deprecation",
    [
      release(null, { data: { a_d: { schema, read, deprecated: "Use a_e instead." } } }),
      release(null, { data: { a_e: { schema, read } } }),
    ],
    'data "a_d" "x" {}\nlocals {\n  f = data.a_d.x.found\n}\n',
    'data "a_e" "x" {}\nlocals {\n  f = data.a_e.x.found\n}\n',
  ],
]);
