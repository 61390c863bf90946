import { describe, expect, test } from "vitest";
import { drive } from "../../test/fixtures/providers/drive.js";
import { unknown } from "../cty/index.js";
import { defineProvider, t } from "./index.js";

const define = (definition) =>
  defineProvider().resource("x_a", { schema: {}, create() {}, update() {}, ...definition });
const resource = (definition) => drive(define(definition).create(), "x_a");

test.each([
  [t.string().oneOf("a", "b"), ["a", unknown], ["c"], 'Must be one of "a", "b"'],
  [t.number().range({ min: 1, max: 3 }), [1, 3], [0, 3.5], "Must be from 1 to 3"],
  [t.number().range({ min: 0 }), [0], [-1], "Must be at least 0"],
  [t.string().length({ max: 2 }), ["😀😀", ""], ["abc"], "Its length must be at most 2"],
  [t.set(t.string()).length({ min: 2 }), [["a", "b"]], [["a", "a"]], "Its length must be at least 2"],
  [t.map(t.string()).length({ min: 1 }), [{ a: "" }], [{}], "Its length must be at least 1"],
  [t.string().pattern(/^a+$/g), ["aa", "aa"], ["ab"], "Must match /^a+$/g"],
])("validator %#", async (field, good, bad, summary) => {
  const { validate } = await resource({ schema: { v: field } });
  for (const v of [...good, null]) expect(await validate({ v })).toEqual([]);
  for (const v of bad) expect(await validate({ v })).toEqual([{ severity: "error", summary, path: ["v"] }]);
});

test.each([
  [{ a: "1" }, []],
  [{ a: unknown }, []],
  [{ a: "1", b: unknown }, []],
  [{}, ['Set exactly one of "a", "b"']],
  [{ a: "1", b: "2" }, ['"a", "b" conflict: set exactly one of "a", "b"']],
  [{ a: "1", rule: [{ c: "1" }, { c: "1", d: "2" }] }, ['Conflicts with "rule.1.d"']],
])("fields that rule each other out: %j", async (config, messages) => {
  const rule = t.block("list", { c: t.string().conflictsWith("d"), d: t.string() });
  const { validate } = await resource({ schema: { a: t.string().exactlyOneOf("b"), b: t.string(), rule } });
  expect((await validate(config)).map(({ summary }) => summary)).toEqual(messages);
});

test("a rule that names no field beside it is refused when the module loads", () => {
  expect(() => define({ schema: { a: t.string().conflictsWith("nmae"), name: t.string() } })).toThrow(
    'names "nmae", which is not beside it. Did you mean "name"?',
  );
});

describe("values that are equal in meaning", () => {
  const name = t
    .string()
    .forceNew()
    .equivalent((a, b) => a.toLowerCase() === b.toLowerCase());
  const fields = { name, id: t.string().computed() };
  const schema = { name, list: t.nested("list", { name }), set: t.block("set", fields), size: t.number() };
  const config = (...names) => ({
    name: names[0],
    list: [{ name: names[0] }],
    set: names.map((one) => ({ name: one })),
  });
  const lowered = ({ name: own, set }) => ({
    name: own.toLowerCase(),
    set: set.map((item) => ({ name: item.name.toLowerCase(), id: `id-${item.name.toLowerCase()}` })),
  });
  const made = async () => {
    const driver = await resource({
      schema,
      create: ({ config: given }) => lowered(given),
      read: ({ state }) => lowered(state),
    });
    return { ...driver, first: await driver.apply(config("Aa", "Bb")) };
  };

  test("keep the program's spelling through a create and a read", async () => {
    const { first, read } = await made();
    expect(first.values).toMatchObject({
      name: "Aa",
      set: [
        { name: "Aa", id: "id-aa" },
        { name: "Bb", id: "id-bb" },
      ],
    });
    expect((await read(first)).values).toEqual(first.values);
  });

  test("are no change at any depth, while others are", async () => {
    const { first, plan } = await made();
    expect((await plan(config("AA", "bb"), first)).values).toEqual(first.values);
    expect((await plan({ ...config("AA", "bb"), size: 1 }, first)).requiresReplace).toEqual([]);
    expect((await plan(config("AA", "c"), first)).requiresReplace).toEqual([["set"]]);
  });
});

test.each([
  [{ version: 3, upgrade: { 0: Object, 2: Object } }, /x_a lacks upgrade\[1\]/],
  [{ version: 3, upgrade: { 1: Object } }, /x_a lacks upgrade\[2\]/],
  [{ upgrade: { 0: Object } }, /never runs.*`version: 1`/],
  [{ schema: { count: t.number() } }, /field "count", which OpenTofu and Terraform keep/],
])("a definition's fault is listed: %#", (definition, message) => {
  expect(define(definition).faults).toEqual([expect.stringMatching(message)]);
});

test("the oldest upgraders may be left out, and a nested field may have any name", () => {
  expect(
    define({ version: 3, upgrade: { 2: Object }, schema: { a: t.block("single", { count: t.number() }) } })
      .faults,
  ).toEqual([]);
});

const circular = { status: 503, big: 1n };
circular.self = circular;

test.each([
  [
    new Error("fetch failed", { cause: new Error("refused", { cause: "code 61" }) }),
    "fetch failed: refused: code 61",
  ],
  [new Error("failed: refused", { cause: new Error("refused") }), "failed: refused"],
  [
    new Error("fetch failed", { cause: new AggregateError([new Error("v4"), new Error("v6")]) }),
    "fetch failed: v4; v6",
  ],
  [{ message: "no such queue", cause: { status: 404 } }, 'no such queue: {"status":404}'],
  [circular, '{"status":503,"big":"1"}'],
  [new Error(), "Failed, with no message"],
])("what is thrown keeps its message and its cause: %#", async (thrown, summary) => {
  const { apply } = await resource({ create: () => Promise.reject(thrown) });
  expect((await apply({})).diagnostics).toEqual([{ severity: "error", summary }]);
});
