import { json, release, t, table, x } from "../../../../../test/fixtures/edits.js";

const sized = [
  release({ name: t.string(), size: t.number() }),
  release(
    { name: t.string(), capacity: t.number() },
    { upgrade: ({ size, ...rest }) => ({ ...rest, capacity: size }) },
  ),
];
const cpu = (nesting) => t.block(nesting, { cores: t.number(), threads: t.number() });
const withCpu = (old, more) => [
  release({ name: t.string(), cores: t.number(), threads: t.number(), ...old }),
  release(
    { name: t.string(), cpu: cpu("list") },
    more ?? {
      upgrade: ({ cores, threads, ...rest }) => ({
        ...rest,
        cpu: cores === null && threads === null ? [] : [{ cores, threads }],
      }),
    },
  ),
];
/** The new release has no upgrader, and reads these values from the service. */
const reading = (old, fields, values) => [release(old), release(fields, { read: () => values })];
const lookup = (name, field = t.string()) => ({
  a_d: {
    schema: { [name]: field, found: t.string().computed() },
    read: ({ config }) => ({ found: `is ${config[name]}` }),
  },
});

table([
  [
    "the upgrader links two names, and fmt's alignment follows",
    sized,
    x('name = "n"', "size = var.n # GB"),
    x('name     = "n"', "capacity = var.n # GB"),
    { units: [{ n: 3 }] },
  ],
  [
    "a value that is null everywhere follows the upgrader too",
    sized,
    x("size = var.n"),
    x("capacity = var.n"),
    { units: [{ n: null }] },
  ],
  [
    "only the edit's bytes change in a file with a byte order mark, CRLF, tabs and comments",
    sized,
    '\ufeff# é\r\nresource "a_b" "x" {\r\n\tname="n" // a\r\n\tsize  =  3 /* b */\r\n}',
    '\ufeff# é\r\nresource "a_b" "x" {\r\n\tname="n" // a\r\n\tcapacity  =  3 /* b */\r\n}',
  ],
  ["JSON", sized, json('"size": "${var.n}"'), json('"capacity": "${var.n}"'), { units: [{ n: 3 }] }],
  [
    "ignore_changes follows",
    sized,
    x("size = 3", "lifecycle {", "  ignore_changes = [name, size]", "}"),
    x("capacity = 3", "lifecycle {", "  ignore_changes = [name, capacity]", "}"),
  ],
  [
    "ignore_changes in JSON",
    sized,
    json('"lifecycle": { "ignore_changes": ["size"] }'),
    json('"lifecycle": { "ignore_changes": ["capacity"] }'),
  ],
  [
    "two literals move into one block",
    withCpu(),
    x("cores   = 2", 'name    = "n"', "threads = 2"),
    x('name = "n"', "", "cpu {", "  cores   = 2", "  threads = 2", "}"),
  ],
  [
    "a block is left out when all that moves into it is null",
    withCpu(),
    x("cores   = var.c", "threads = var.t"),
    x(
      'dynamic "cpu" {',
      "  for_each = var.c == null && var.t == null ? [] : [1]",
      "  content {",
      "    cores   = var.c",
      "    threads = var.t",
      "  }",
      "}",
    ),
    {
      units: [
        { c: 2, t: null },
        { c: null, t: null },
      ],
    },
  ],
  [
    "a move in JSON",
    withCpu(),
    json('"cores": "${var.c}"'),
    json(
      '"dynamic": { "cpu": { "for_each": "${var.c == null ? [] : [1]}", "content": { "cores": "${var.c}" } } }',
    ),
    { units: [{ c: 2 }] },
  ],
  [
    "a deprecation names the block, and the names choose within it",
    withCpu(
      { cores: t.number().deprecated("Use the cpu block instead.") },
      { read: () => ({ cpu: [{ cores: 2 }] }) },
    ),
    x("cores = 2"),
    x("cpu {", "  cores = 2", "}"),
  ],
  [
    "arguments leave a block that is gone",
    [
      release({ cpu: cpu("single") }),
      release({ cores: t.number(), threads: t.number() }, { upgrade: ({ id, cpu }) => ({ id, ...cpu }) }),
    ],
    x("cpu {", "  cores   = var.c", "  threads = 2", "}"),
    x("cores   = var.c", "threads = 2"),
    { units: [{ c: 4 }] },
  ],
  [
    "a dynamic block is renamed, and keeps its iterator",
    [
      release({ cpu: cpu("list") }),
      release({ chip: cpu("list") }, { upgrade: ({ id, cpu }) => ({ id, chip: cpu }) }),
    ],
    x('dynamic "cpu" {', "  for_each = var.all", "  content {", "    cores = cpu.value", "  }", "}"),
    x(
      'dynamic "chip" {',
      "  for_each = var.all",
      "  iterator = cpu",
      "  content {",
      "    cores = cpu.value",
      "  }",
      "}",
    ),
    { units: [{ all: [1, 2] }] },
  ],
  [
    "an argument is renamed in every repetition of its block",
    [
      release({ rule: t.block("list", { port: t.number() }) }),
      release(
        { rule: t.block("list", { to: t.number() }) },
        { upgrade: ({ id, rule }) => ({ id, rule: rule.map(({ port }) => ({ to: port })) }) },
      ),
    ],
    x(
      "rule { port = 1 }",
      'dynamic "rule" {',
      "  for_each = [2, 3]",
      "  content {",
      "    port = rule.value",
      "  }",
      "}",
    ),
    x(
      "rule { to = 1 }",
      'dynamic "rule" {',
      "  for_each = [2, 3]",
      "  content {",
      "    to = rule.value",
      "  }",
      "}",
    ),
  ],
  [
    "a release in between names the successor",
    reading({ a: t.number() }, { b: t.number(), c: t.number().optional().computed() }, { b: 1, c: 1 }),
    x("a = 1"),
    x("b = 1"),
    { between: release({ a: t.number().deprecated("Use `b`."), b: t.number() }) },
  ],
  [
    "the old release refuses the two together",
    [
      release(
        { a: t.number(), b: t.number() },
        { validate: ({ config, error }) => void (config.a && config.b && error('"a" conflicts with b')) },
      ),
      release({ b: t.number() }, { read: () => ({ b: 1 }) }),
    ],
    x("a = 1"),
    x("b = 1"),
  ],
  [
    "with no link, a unique match that removes a difference",
    reading({ a: t.string() }, { b: t.string() }, { b: "a long text" }),
    x('a = "a long text"'),
    x('b = "a long text"'),
  ],
  [
    "a tie is no edit",
    reading(
      { a: t.string() },
      { b: t.string(), c: t.string().optional().computed() },
      { b: "a long text", c: "a long text" },
    ),
    x('a = "a long text"'),
    null,
    { left: ['+ b = "a long text"'] },
  ],
  [
    "one of two successors is no edit",
    [
      release({ a: t.number() }),
      release({ b: t.number(), c: t.number() }, { upgrade: ({ id, a }) => ({ id, b: a, c: a }) }),
    ],
    x("a = 5"),
    null,
    { left: ["+ b = 5"] },
  ],
  [
    "a name that gains a unit is not trusted without a value",
    reading({ wait: t.number().deprecated("Use wait_ms instead.") }, { wait_ms: t.number() }, {}),
    x("wait = var.w"),
    null,
    { units: [{ w: null }], left: ["+ wait_ms = var.w"] },
  ],
  ["no instance proves nothing", sized, x("count = 0", "size  = 3"), null, { left: ["rule 1"] }],
  [
    "but it borrows from another of its type",
    sized,
    `${x("count = 0", "size  = 3")}\nresource "a_b" "y" {\n  size = 4\n}\n`,
    `${x("count    = 0", "capacity = 3")}\nresource "a_b" "y" {\n  capacity = 4\n}\n`,
  ],
  [
    "a downloaded module is never edited",
    sized,
    x("size = 3"),
    null,
    { readOnlyReason: "It is downloaded.", left: ["rule 1"] },
  ],
  [
    "a data source's argument is renamed if the result stays",
    [release(null, { data: lookup("key") }), release(null, { data: lookup("name") })],
    'data "a_d" "x" {\n  key = "k"\n}\n',
    'data "a_d" "x" {\n  name = "k"\n}\n',
  ],
]);
