import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { text } from "../../../test/fixtures/values.js";
import { TfmuxError } from "../../base/index.js";
import {
  fromPlain,
  mapOf,
  numberType,
  PathSet,
  parseNumber,
  stringType,
  toPlain,
  unknown,
} from "../../cty/index.js";
import { blockMapping } from "../../naming/index.js";
import {
  Blob,
  decodeStruct,
  encodeStruct,
  formatPropertyPath,
  fromProperties,
  identical,
  parsePropertyPath,
  propertyPath,
  Secret,
  terraformPath,
  toProperties,
} from "./index.js";

const rule = {
  attributes: new Map([["from_port", { type: numberType, optional: true }]]),
  blocks: new Map(),
};
const { shape } = blockMapping({
  attributes: new Map([["the_tags", { type: mapOf(stringType), optional: true }]]),
  blocks: new Map([
    ["rule", { nesting: "set", block: rule }],
    ["only_one", { nesting: "list", block: rule, maxItems: 1 }],
  ]),
});
const map = (object) => new Map(Object.entries(object));

test("any properties survive the Struct codec", () => {
  const { object } = fc.letrec((tie) => ({
    object: fc.array(fc.tuple(text, tie("any")), { maxLength: 4 }).map((entries) => new Map(entries)),
    any: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.double(), fc.boolean(), fc.constantFrom(null, unknown)),
      fc.array(tie("any"), { maxLength: 3 }),
      tie("any").map((value) => new Secret(value)),
      tie("object"),
    ),
  }));
  fc.assert(
    fc.property(
      object,
      (properties) => void expect(decodeStruct(encodeStruct(properties))).toEqual(properties),
    ),
  );
});

describe("property paths", () => {
  test("come back as they were written", () => {
    const step = fc.oneof(
      fc.nat(),
      text.filter((key) => !key.endsWith("\\")),
    );
    fc.assert(
      fc.property(fc.array(step, { minLength: 1 }), (steps) => {
        expect(parsePropertyPath(formatPropertyPath(steps))).toEqual(steps);
      }),
    );
  });

  test("any text parses, or gives our own error", () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'a0.[]"\\*') }), (path) => {
        try {
          expect(parsePropertyPath(path).length).toBeGreaterThan(0);
        } catch (error) {
          expect(error).toBeInstanceOf(TfmuxError);
        }
      }),
    );
  });

  test.each([
    ["onlyOne.fromPort", ["only_one", 0, "from_port"]],
    ['theTags["a.b"]', ["the_tags", { key: "a.b" }]],
    ["rules[1].fromPort", ["rule", 1, "from_port"]],
  ])("%s names a Terraform path, and back", (property, path) => {
    expect(terraformPath(shape, parsePropertyPath(property))).toEqual(path);
    expect(propertyPath(shape, path)).toBe(property);
  });

  test("stop short of a secret map's key", () => {
    expect(propertyPath(shape, ["the_tags", { key: "k" }], PathSet.of([["the_tags"]]))).toBe("theTags");
  });
});

test("inputs lose their Pulumi form, and a secret within a set marks the set", () => {
  const { value, secrets, strays } = fromProperties(
    shape,
    map({
      theTags: map({ Keep_Me: new Secret("v"), __defaults: [] }),
      onlyOne: map({ fromPort: 1 }),
      rules: [map({ fromPort: new Secret(2) })],
      the_tags: "x",
      __defaults: [],
    }),
  );
  expect(toPlain(value)).toEqual({
    the_tags: { Keep_Me: "v" },
    only_one: [{ from_port: 1 }],
    rule: [{ from_port: 2 }],
  });
  expect([...secrets]).toEqual([["the_tags", { key: "Keep_Me" }], ["rule"]]);
  expect(strays).toEqual([{ path: [], reason: 'there is no property "the_tags". Did you mean "theTags"?' }]);
});

test("a view flattens, orders sets, leaves out nulls and says where it rounds", () => {
  const losses = [];
  const big = parseNumber("9007199254740993");
  const state = fromPlain({
    the_tags: null,
    only_one: [{ from_port: big }],
    rule: [{ from_port: 2 }, { from_port: 1 }],
  });
  expect(toProperties(shape, state, PathSet.of([["rule"]]), { onLoss: (loss) => losses.push(loss) })).toEqual(
    map({
      onlyOne: map({ fromPort: 2 ** 53 }),
      rules: new Secret([map({ fromPort: 1 }), map({ fromPort: 2 })]),
    }),
  );
  expect(losses).toEqual([{ path: ["only_one", 0, "from_port"], kind: "rounded" }]);
});

test("values are identical whatever the order of their keys, and differ in anything else", () => {
  const asset = (hash) => new Blob("asset", fromPlain({ hash }));
  const plain = [
    null,
    0,
    "0",
    "",
    false,
    [],
    [null],
    [1, 2],
    [2, 1],
    {},
    { a: null },
    { b: null },
    { a: [1] },
  ];
  const all = () => [...plain.map(fromPlain), unknown, new Secret(0), new Secret(1), asset("a"), asset("b")];
  for (const [i, a] of all().entries())
    expect(all().map((b) => identical(a, b))).toEqual(all().map((_, j) => i === j));
  expect(identical(fromPlain({ a: 1, b: 2 }), fromPlain({ b: 2, a: 1 }))).toBe(true);
});

test("inputs are taken as static packages take them: a list in the singular, and a policy as an object", () => {
  const group = blockMapping({
    attributes: new Map(["policy", "note"].map((name) => [name, { type: stringType, optional: true }])),
    blocks: new Map([["ingress", { nesting: "set", block: rule }]]),
  });
  const given = { ingress: [map({ fromPort: 1 })], policy: map({ Statement: [1] }), note: map({ a: "b" }) };
  const { value, strays } = fromProperties(group.shape, map(given));
  expect([toPlain(value), strays]).toEqual([
    { ingress: [{ from_port: 1 }], policy: '{"Statement":[1]}', note: { a: "b" } },
    [],
  ]);
});
