import { describe, expect, test } from "vitest";
import { block, blocks, computed, defaulted, nested, optional } from "../../test/fixtures/blocks.js";
import { TfmuxError } from "../base/index.js";
import {
  boolType,
  listOf,
  numberType,
  objectOf,
  setOf,
  stringType,
  toPlain,
  tupleOf,
  type Value,
} from "../cty/index.js";
import { emptyBlock, type FunctionSignature, type ProviderSchema } from "../schema/index.js";
import type { SubProvider } from "../shim/index.js";
import { compareSchemas, type Finding, withDeprecationTexts } from "./index.js";

type Members = Parameters<typeof block>[0];
const required = { type: stringType, required: true };
const schema = (members: Members, version = 0, docs = {}) => ({
  version,
  block: { ...block(members), ...docs },
});

function release(
  resources: Record<string, ReturnType<typeof schema>>,
  more: Partial<ProviderSchema> = {},
): ProviderSchema {
  const none = new Map();
  return {
    provider: { version: 0, block: emptyBlock },
    resources: new Map(Object.entries(resources)),
    identities: none,
    dataSources: none,
    ephemeralResources: none,
    listResources: none,
    actions: none,
    functions: none,
    capabilities: {},
    ...more,
  };
}

const lines = (findings: Finding[]) =>
  findings.map(({ severity, path, message }) => `${severity} ${path.join(".")}: ${message}`);
const compareMembers = (before: Members, after: Members, version = 0) =>
  compareSchemas(release({ x_a: schema(before) }), release({ x_a: schema(after, version) }));

describe("fields", () => {
  const inner = { port: optional() };
  const objects = (...names: string[]) => computed(listOf(objectOf(names.map((name) => [name, stringType]))));
  test.each<[string, Members, Members, string[]]>([
    ["unchanged", { a: blocks("list", inner) }, { a: blocks("list", inner) }, []],
    ["removed, with nothing listed beneath", { a: blocks("list", inner) }, {}, ["breaking a: removed"]],
    [
      "removed further down",
      { a: nested("map", inner) },
      { a: nested("map", {}) },
      ["breaking a.port: removed"],
    ],
    ["added", {}, { a: optional(), b: required }, ["breaking b: added, and required", "addition a: added"]],
    ["retyped", { a: optional(boolType) }, { a: optional() }, ["breaking a: bool becomes string"]],
    [
      "retyped inside a tuple",
      { a: optional(tupleOf([boolType])) },
      { a: optional(tupleOf([stringType])) },
      ["breaking a: the elements of this tuple change type"],
    ],
    [
      "made a list",
      { zone: optional() },
      { zone: optional(listOf(stringType)) },
      [
        "breaking zone: string becomes list of string",
        "breaking zone: in Pulumi, zone (one value) becomes zones (an array)",
      ],
    ],
    [
      "a set made a list",
      { a: optional(setOf(stringType)) },
      { a: optional(listOf(stringType)) },
      ["breaking a: set of string becomes list of string"],
    ],
    [
      "renested, and the same in Pulumi",
      { rule: blocks("single", inner) },
      { rule: blocks("list", inner, { maxItems: 1 }) },
      ["breaking rule: single block becomes list block"],
    ],
    [
      "a block made an attribute",
      { a: blocks("set", inner) },
      { a: nested("set", inner) },
      ["breaking a: set block becomes nested set attribute"],
    ],
    [
      "a limit lifted",
      { rule: blocks("list", inner, { maxItems: 1 }) },
      { rule: blocks("list", inner) },
      ["breaking rule: in Pulumi, rule (an object) becomes rules (an array)"],
    ],
    [
      "limits tightened",
      { a: blocks("list", inner, { minItems: 1 }) },
      { a: blocks("list", inner, { minItems: 2, maxItems: 3 }) },
      ["breaking a: now takes at least 2 items", "breaking a: now takes at most 3 items"],
    ],
    [
      "renamed in Pulumi by a new sibling",
      { zone: optional(listOf(stringType)) },
      { zone: optional(listOf(stringType)), zones: computed() },
      ["breaking zone: in Pulumi, zones becomes zone", "addition zones: added"],
    ],
    [
      "newly required",
      { a: optional(), b: blocks("list", inner) },
      { a: required, b: blocks("list", inner, { minItems: 1 }) },
      ["breaking a: now required", "breaking b: now required"],
    ],
    ["no longer required", { a: required }, { a: optional() }, []],
    ["made read-only", { a: defaulted() }, { a: computed() }, ["breaking a: can no longer be set"]],
    [
      "no longer computed",
      { a: defaulted() },
      { a: optional() },
      ["notice a: no longer computed: if it is unset, a stored value may plan as a change"],
    ],
    [
      "no longer sensitive",
      { a: optional(stringType, { sensitive: true }) },
      { a: optional() },
      ["notice a: no longer sensitive"],
    ],
    [
      "newly deprecated",
      { a: optional() },
      { a: optional(stringType, { deprecated: true }) },
      ["notice a: now deprecated"],
    ],
    [
      "the fields of a plain object",
      { a: objects("b", "c") },
      { a: objects("b", "d") },
      ["breaking a.c: removed", "notice a.d: added to the object's type"],
    ],
  ])("%s", (_, before, after, expected) => {
    expect(lines(compareMembers(before, after))).toEqual(expected);
  });

  test("a change to stored state is flagged only if the schema version stays", () => {
    const flags = (version: number) =>
      compareMembers({ a: optional() }, { b: optional() }, version).map(({ noVersionBump }) => noVersionBump);
    expect(flags(0)).toEqual([true, false]);
    expect(flags(1)).toEqual([false, false, false]);
  });

  test("a removed field points to an added one of a like name and the same type", () => {
    const before = { queue_name: optional(), queue_size: optional(numberType) };
    const findings = compareMembers(before, { name: optional(), size: optional(), region: optional() });
    expect(findings.slice(0, 2).map(({ renamedTo }) => renamedTo)).toEqual(["name", undefined]);
  });
});

describe("types", () => {
  const disk = schema({ size: optional(), zone: optional(), label: optional() });
  const before = release({
    x_disk: disk,
    x_gone: schema({ a: optional() }),
    x_reset: schema({}, 3),
    x_raised: schema({}, 1),
  });
  const after = release({
    x_block_disk: disk,
    x_other: schema({ a: optional() }),
    x_reset: schema({}, 0),
    x_raised: schema({}, 2),
  });

  test("are removed, renamed, reset, raised and added, in that order of severity", () => {
    expect(
      compareSchemas(before, after).map(({ type, change, renamedTo }) => [type, change, renamedTo]),
    ).toEqual([
      ["x_disk", "type-removed", "x_block_disk"],
      ["x_gone", "type-removed", undefined],
      ["x_reset", "version-reset", undefined],
      ["x_raised", "version-raised", undefined],
      ["x_block_disk", "type-added", undefined],
      ["x_other", "type-added", undefined],
    ]);
  });

  test("a reset offers the manifest's way out", () => {
    expect(compareSchemas(before, after, new Set(["x_reset"]))).toMatchObject([
      { message: expect.stringContaining("schemaVersions: {3: 0}") },
    ]);
  });

  test("narrowing keeps the provider's configuration and drops other kinds", () => {
    const old = release(
      { x_a: disk },
      { provider: schema({ token: optional() }), dataSources: new Map([["x_a", disk]]) },
    );
    const kinds = (only?: Set<string>) => compareSchemas(old, release({}), only).map(({ kind }) => kind);
    expect(kinds()).toEqual(["provider", "resources", "dataSources"]);
    expect(kinds(new Set(["x_a"]))).toEqual(["provider", "resources"]);
  });

  test("a function breaks by its types, and not by gaining a variadic parameter", () => {
    const signature = { parameters: [{ name: "text", type: stringType }], returns: stringType };
    const of = (f: FunctionSignature) => release({}, { functions: new Map([["f", f]]) });
    const variadic = { ...signature, variadic: { name: "more", type: numberType } };
    expect(compareSchemas(of(signature), of(variadic))).toEqual([]);
    expect(lines(compareSchemas(of(variadic), of(signature)))).toEqual([
      "breaking : (string, number...) -> string becomes (string) -> string",
    ]);
    expect(lines(compareSchemas(of(signature), of({ ...signature, returns: boolType })))).toEqual([
      "breaking : (string) -> string becomes (string) -> bool",
    ]);
  });
});

describe("deprecation texts", () => {
  const deprecated = (docs = {}) => optional(stringType, { deprecated: true, ...docs });
  const before = release({
    x_a: schema({
      described: deprecated({ description: "Deprecated: use b." }),
      plain: optional(),
      rule: blocks("list", { old: deprecated({ description: "A port." }) }),
      stated: deprecated({ deprecationMessage: "Use a." }),
    }),
  });
  const findings = compareSchemas(before, release({ x_a: schema({ rule: blocks("list", {}) }) }));
  const textsFrom = async (validate: (config: Value) => object[]) => {
    const call = async (_: string, { config }: { config: Value }) => ({ diagnostics: validate(config) });
    const provider = { schema: async () => before, call } as unknown as SubProvider;
    return (await withDeprecationTexts(findings, provider, provider)).map(({ deprecation }) => deprecation);
  };

  test("come from the schema, or else from the warning about that very field", async () => {
    const asked: unknown[] = [];
    const texts = await textsFrom((config) => {
      asked.push(toPlain(config));
      return [
        { severity: "warning", summary: "Deprecated", detail: "Not this one.", path: ["rule"] },
        {
          severity: "warning",
          summary: "Argument is deprecated",
          detail: "Use c.",
          path: ["rule", 0, "old"],
        },
      ];
    });
    expect(texts).toEqual(["Deprecated: use b.", undefined, "Use c.", "Use a."]);
    expect(asked).toEqual([{ described: null, plain: null, stated: null, rule: [{ old: "text" }] }]);
  });

  test("are left empty if the provider crashes", async () => {
    const texts = await textsFrom(() => {
      throw new TfmuxError("provider", "panic");
    });
    expect(texts[2]).toBe("");
  });
});
