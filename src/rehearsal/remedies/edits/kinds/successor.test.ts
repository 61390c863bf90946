import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const domain = (value) => [
  release({ vpc: t.bool().deprecated("Use domain instead."), name: t.string() }),
  release(
    { domain: t.string().optional().computed(), region: t.string().optional().computed(), name: t.string() },
    { read: () => ({ domain: value, region: "us-east-1" }) },
  ),
];
const others = {
  a_group: {
    schema: { name: t.string(), arn: t.string().computed(), id: t.string().computed() },
    create: ({ config }) => ({ id: config.name, arn: `arn:a:123456789012:${config.name}` }),
  },
};
const logs = [
  release({ group_name: t.string().deprecated("Use `destination` instead.") }, { others }),
  release({ destination: t.string() }, { others, read: () => ({ destination: "arn:a:123456789012:g" }) }),
];
const group = 'resource "a_group" "g" {\n  count = 1\n  name  = "g"\n}\n';

table([
  [
    "a literal takes the successor's value",
    domain("vpc"),
    x("count = 2", "vpc   = true"),
    x("count  = 2", 'domain = "vpc"'),
  ],
  ["JSON", domain("vpc"), json('"vpc": true'), json('"domain": "vpc"')],
  [
    "a variable is not replaced by a literal",
    domain("vpc"),
    x("vpc = var.v"),
    null,
    { units: [{ v: true }], left: ['+ domain = "vpc"'] },
  ],
  [
    "a region is not written",
    domain("eu-west-1"),
    x("vpc = true"),
    null,
    { left: ['+ domain = "eu-west-1"'] },
  ],
  [
    "nor is a value made from a variable",
    domain("web.internal"),
    x("name = var.n", "vpc  = true"),
    null,
    { units: [{ n: "web" }], left: ['+ domain = "web.internal"'] },
  ],
  [
    "a reference takes another attribute",
    logs,
    group + x("group_name = a_group.g[0].name"),
    group + x("destination = a_group.g[0].arn"),
  ],
  [
    "for a literal name, the ARN is only suggested",
    logs,
    x('group_name = "g"'),
    null,
    { left: ['+ destination = "arn:a:123456789012:g"'] },
  ],
  [
    "a value that the new release refuses becomes what its upgrader makes of it",
    [
      release({ tier: t.string() }),
      release(
        { tier: t.string().check((tier) => (tier === "old" ? "is gone" : undefined)) },
        { upgrade: (state) => ({ ...state, tier: state.tier === "old" ? "basic" : state.tier }) },
      ),
    ],
    x('tier = "old"'),
    x('tier = "basic"'),
  ],
]);
