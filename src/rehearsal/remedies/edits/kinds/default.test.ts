import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const name = t.string();
const flipped = [false, true].map((value) => release({ name, encrypted: t.bool().default(value) }));
const nested = ["tcp", "udp"].map((value) =>
  release({ rule: t.block("list", { port: t.number(), protocol: t.string().default(value) }) }),
);
const derived = (plan) => [
  release({ name, label: t.string().optional().computed() }, { plan }),
  release({ name, label: t.string().default("none") }),
];

table([
  [
    "it goes after the last argument",
    flipped,
    x('name = "n"', "", "lifecycle {}"),
    x('name      = "n"', "encrypted = false", "", "lifecycle {}"),
  ],
  [
    "an empty block is opened",
    flipped,
    'resource "a_b" "x" {}\r\n',
    'resource "a_b" "x" {\r\n  encrypted = false\r\n}\r\n',
  ],
  ["JSON", flipped, json('"name": "n"'), json('"name": "n",\n        "encrypted": false')],
  ["an argument that is set needs nothing", flipped, x("encrypted = true"), null],
  [
    "each block that lacks it gets it",
    nested,
    x("rule { port = 1 }", "rule {", '  protocol = "icmp"', "}"),
    x("rule {", "  port     = 1", '  protocol = "tcp"', "}", "rule {", '  protocol = "icmp"', "}"),
  ],
  [
    "a variable that is null stays null",
    flipped,
    x("encrypted = var.e"),
    null,
    { units: [{ e: null }], left: ["+ encrypted = var.e == null ? false : var.e"] },
  ],
  [
    "a value that came from a variable is no default",
    derived(({ config }) => ({ label: config.name })),
    x("name = var.n"),
    null,
    { units: [{ n: "web" }], left: ['+ label = "web"'] },
  ],
  [
    "nor is a region",
    derived(() => ({ label: "us-east-1" })),
    x('name = "n"'),
    null,
    { left: ['+ label = "us-east-1"'] },
  ],
  [
    "a secret is never written",
    ["hunter-two", "other"].map((value) => release({ name, key: t.string().sensitive().default(value) })),
    x('name = "n"'),
    null,
    { left: ['+ key = "hunter-two"'] },
  ],
]);
