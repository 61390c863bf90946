import { expect, test } from "vitest";
import { fromPlain, stringType, toPlain } from "../cty/index.js";
import { defineProvider, t } from "./index.js";

const closed: string[] = [];
const builder = defineProvider({
  config: { host: t.string().required(), port: t.number().default(80) },
  configure: ({ config }) => `${config.host}:${config.port}`,
  close: (client) => closed.push(client),
})
  .dataSource("x_url", {
    schema: { path: t.string().default("/"), url: t.string().computed() },
    read: ({ client, config }) => ({ url: client + config.path }),
  })
  .function("join", {
    description: "Joins.",
    parameters: {
      separator: t.string().check((text) => (text ? undefined : "Empty")),
      end: t.string().optional(),
    },
    variadic: t.number(),
    returns: t.string(),
    call: ({ separator, end }, parts) => parts.join(separator) + (end ?? ""),
  });

const request = { type: "x_url", config: fromPlain({ path: null, url: null }) };

test("each instance has its own client, and closes it once", async () => {
  const [a, b] = [builder.create(), builder.create()];
  await a.call("configure", { config: fromPlain({ host: "a", port: null }) });
  expect(toPlain((await a.call("readDataSource", request)).state)).toEqual({ path: "/", url: "a:80/" });
  expect((await b.call("readDataSource", request)).diagnostics[0]?.summary).toBe(
    "The provider is not configured.",
  );
  await Promise.all([a.close(), a.close(), b.close()]);
  expect(closed).toEqual(["a:80"]);
});

test("a function needs no configuration, and an error names its argument", async () => {
  const provider = builder.create();
  expect((await provider.call("callFunction", { type: "join", arguments: ["-", null, 1, 2] })).result).toBe(
    "1-2",
  );
  expect((await provider.call("callFunction", { type: "join", arguments: ["", null] })).diagnostics).toEqual([
    { severity: "error", summary: "Empty", path: [0] },
  ]);
  expect((await provider.schema()).functions.get("join")).toMatchObject({
    description: "Joins.",
    parameters: [
      { name: "separator", allowNull: false },
      { name: "end", allowNull: true },
    ],
    returns: stringType,
  });
});

test("the schema says what the fields say", async () => {
  const schema = await defineProvider()
    .resource("x_a", {
      version: 2,
      deprecated: "Use x_b.",
      schema: {
        key: t.string().required().sensitive().describe("The key."),
        size: t.number().default(1),
        id: t.string().computed(),
        rule: t.block("list", {}, { maxItems: 2 }).required(),
      },
      create: () => ({ id: "" }),
    })
    .create()
    .schema();
  const { version, block } = schema.resources.get("x_a") ?? {};
  expect([version, block?.deprecationMessage]).toEqual([2, "Use x_b."]);
  expect(Object.fromEntries(block?.attributes ?? [])).toMatchObject({
    key: { required: true, optional: false, sensitive: true, description: "The key." },
    size: { optional: true, computed: true },
    id: { optional: false, computed: true },
  });
  expect(block?.blocks.get("rule")).toMatchObject({ nesting: "list", minItems: 1, maxItems: 2 });
});

test.each([
  ["needs a Terraform name", () => ({ fileName: t.string() })],
  ["must be made by t", () => ({ a: "string" as never })],
  ["is required, so", () => ({ a: t.string().required().default("x") })],
  ["is write-only, so", () => ({ a: t.string().writeOnly().computed() })],
  ["is a block, so", () => ({ a: t.block("list", {}).sensitive() })],
  ["cannot hold a block", () => ({ a: t.nested("list", { b: t.block("single", {}) }) })],
  [
    "cannot hold a write-only",
    () => ({ a: t.block("set", { b: t.nested("single", { c: t.bool().writeOnly() }) }) }),
  ],
  ["are only types", () => ({ a: t.list(t.string().sensitive()) })],
])("a schema is refused if a field %s", (message, schema) => {
  expect(() => defineProvider().dataSource("x_a", { schema: schema(), read: () => ({}) as never })).toThrow(
    message,
  );
});
