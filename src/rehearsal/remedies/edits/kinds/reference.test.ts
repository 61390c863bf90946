import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const computed = t.string().computed();
const made = (values) => () => ({ id: "id-1", ...values });
const old = release({ link: computed }, { create: made({ link: "https://a/1" }) });
const moved = [
  old,
  release(
    { url: computed, home: computed },
    { upgrade: ({ id, link }) => ({ id, url: link, home: "https://a/1" }) },
  ),
];
const meta = { chart: t.string() };
const reshaped = [
  release({ meta: t.list(t.object(meta)).computed() }, { create: made({ meta: [{ chart: "c" }] }) }),
  release(
    { meta: t.nested("single", meta).computed() },
    { upgrade: ({ id, meta }) => ({ id, meta: meta[0] }) },
  ),
];
/** As in the random provider: three encodings of the ID, which for some IDs are the same. */
const encodings = (...names) => {
  const all = ({ id }) => ({ b64: id, b64_url: id, b64_std: id.replaceAll("-", "+") });
  const values = (state) =>
    Object.fromEntries(names.map((name) => [name, (state.prefix ?? "") + all(state)[name]]));
  return release(
    { prefix: t.string(), ...Object.fromEntries(names.map((name) => [name, computed])) },
    { create: () => ({ id: "abcd", ...values({ id: "abcd" }) }), read: ({ state }) => values(state) },
  );
};
const one = 'resource "a_b" "x" {}\n';
const many = x("count = 2");
const output = (value) => `output "o" {\n  value = ${value}\n}\n`;
const follows = (name, head, value) => [
  name,
  moved,
  head + output(value),
  head + output(value.replaceAll("link", "url")),
];

table([
  follows("an attribute", one, "a_b.x.link"),
  follows("lookup, which would fail in silence", one, 'lookup(a_b.x, "link", "none")'),
  follows("try and an index", many, 'try(a_b.x[0].link, a_b.x.1["link"], "")'),
  follows("splats", many, "concat(a_b.x[*].link, a_b.x.*.link)"),
  follows("a for", many, "{ for i, one in a_b.x : i => one.link if one.link != null }"),
  follows("templates", many, '"%{for one in a_b.x}${one.link}%{endfor}"'),
  follows(
    "a local and a function that passes objects on",
    `${many}locals {\n  first = element(a_b.x, 0)\n}\n`,
    "local.first.link",
  ),
  [
    "each and an iterator",
    moved,
    `${many}ephemeral "z_c" "y" {\n  for_each = { for i, v in a_b.x : i => v }\n  a        = each.value.link\n  dynamic "b" {\n    for_each = a_b.x\n    content { c = b.value.link }\n  }\n}\n`,
    `${many}ephemeral "z_c" "y" {\n  for_each = { for i, v in a_b.x : i => v }\n  a        = each.value.url\n  dynamic "b" {\n    for_each = a_b.x\n    content { c = b.value.url }\n  }\n}\n`,
  ],
  [
    "the same name elsewhere stays",
    moved,
    one + output('[var.x.link, { link = 1 }, "a_b.x.link", [for a_b in var.all : a_b.x.link]]'),
    null,
  ],
  [
    "JSON",
    moved,
    json("", ',\n  "output": { "o": { "value": "${a_b.x.link}\\n${lookup(a_b.x, \\"link\\", \\"\\")}" } }'),
    json("", ',\n  "output": { "o": { "value": "${a_b.x.url}\\n${lookup(a_b.x, \\"url\\", \\"\\")}" } }'),
  ],
  [
    "a list of one becomes an object",
    reshaped,
    one + output("[a_b.x.meta[0].chart, a_b.x.meta.0.chart, length(a_b.x.meta)]"),
    one + output("[a_b.x.meta.chart, a_b.x.meta.chart, length(a_b.x.meta[*])]"),
  ],
  [
    "not if the object's content changes too",
    [
      reshaped[0],
      release(
        { meta: t.nested("single", meta).computed() },
        { upgrade: ({ id }) => ({ id, meta: { chart: "d" } }) },
      ),
    ],
    one + output("a_b.x.meta"),
    null,
    { left: ["rule 5"] },
  ],
  [
    "of equal values, the one that keeps up with it",
    [encodings("b64", "b64_std", "b64_url"), encodings("b64_std", "b64_url")],
    one + output("a_b.x.b64"),
    one + output("a_b.x.b64_url"),
  ],
  [
    "a tie is no edit",
    [
      old,
      release(
        { url: computed, home: computed },
        { read: () => ({ url: "https://a/1", home: "https://a/1" }) },
      ),
    ],
    one + output("a_b.x.link"),
    null,
    { left: ["+ value = a_b.x.url"] },
  ],
  [
    "an attribute that keeps its name and changes its meaning",
    [
      old,
      release(
        { link: computed, url: computed },
        { upgrade: ({ id, link }) => ({ id, link: "other", url: link }) },
      ),
    ],
    one + output("a_b.x.link"),
    one + output("a_b.x.url"),
  ],
  [
    "a name that is also looked up in another object stays",
    moved,
    one + output('lookup(var.own ? a_b.x : var.given, "link", "")'),
    null,
    { left: ["rule 6"] },
  ],
  [
    "an empty value proves nothing",
    [release({ link: computed }, { create: made({ link: "" }) }), moved[1]],
    one + output("a_b.x.link"),
    null,
    { left: ["rule 5"] },
  ],
  [
    "another value is no successor",
    [old, release({ url: computed }, { upgrade: ({ id, link }) => ({ id, url: `${link}/` }) })],
    one + output("a_b.x.link"),
    null,
    { left: ["rule none"] },
  ],
]);
