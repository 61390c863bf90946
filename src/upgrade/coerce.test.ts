import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { block, json } from "../../test/state/fakes.js";
import {
  boolType,
  convert,
  dynamicType,
  formatPath,
  fromJson,
  fromPlain,
  listOf,
  mapOf,
  numberType,
  objectOf,
  setOf,
  stringifyJson,
  stringType,
  type Type,
  toJson,
  toPlain,
  tupleOf,
  ValueError,
} from "../cty/index.js";
import { impliedType } from "../schema/index.js";
import { coerceState } from "./coerce.js";

const port = block({ port: numberType });
const single = { nesting: "single", block: port } as const;
const list = { nesting: "list", block: port } as const;
const coerce = (members, data, options?) => {
  const result = coerceState(block(members), json(data), options);
  return { value: toPlain(result.json), paths: result.changes.map(({ path }) => formatPath(path)) };
};

test.each([
  ["a one-item list to an object", single, [{ port: 1 }], { port: 1 }],
  ["an empty list to null", single, [], null],
  ["an object to a one-item list", list, { port: 1 }, [{ port: 1 }]],
  ["an empty list to an empty group", { ...single, nesting: "group" }, [], { port: null }],
  ["a scalar to a set", setOf(stringType), "x", ["x"]],
  ["a one-item list to a scalar", stringType, ["x"], "x"],
  ["a number to a string, with no exponent", stringType, 1e21, "1000000000000000000000"],
  ["a bool to a string", stringType, true, "true"],
  ["a string to a number", numberType, "1.50", 1.5],
  ["an empty string to no number", numberType, "", null],
  ["a string to a bool", boolType, "false", false],
  ["flatmap's 1 to a bool", boolType, "1", true],
  ["a number to a bool", boolType, 0, false],
  ["a bool to a number", numberType, true, 1],
  ["flatmap's unknown to null", numberType, "74D93920-ED26-11E3-AC10-0800200C9A66", null],
  ["a map without flatmap's count", mapOf(numberType), { "%": "1", x: 5 }, { x: 5 }],
  ["a list of one map to the map", mapOf(stringType), [{ k: "v" }], { k: "v" }],
  ["a value into a dynamic slot", dynamicType, "x", { type: "string", value: "x" }],
  ["a value out of a dynamic slot", stringType, { type: "string", value: "x" }, "x"],
])("turns %s", (_, type, before, after) => {
  expect(coerce({ a: type }, { a: before })).toEqual({ value: { a: after }, paths: ["a"] });
});

test.each([
  ["two items for one object", single, [{}, {}], "a: it holds 2 items"],
  ["equal items for a set", setOf(numberType), [1, "1.0"], "a: it holds equal items"],
  ["too many items for a tuple", tupleOf([stringType]), ["x", "y"], "a: it holds 2 items"],
  ["text that is no number", list, [{ port: "http" }], "a[0].port: expected number, found a string"],
  ["an object for a string", stringType, { b: 1 }, "a: expected string, found an object"],
])("refuses %s", (_, type, before, message) => {
  expect(() => coerce({ a: type }, { a: before })).toThrow(message);
});

test("renames plurals both ways, but never over a stored attribute", () => {
  const members = { policies: listOf(stringType), rule: single, tags: listOf(stringType) };
  expect(coerce(members, { policy: ["p"], rules: [{ port: 1 }], tag: ["old"], tags: ["new"] })).toEqual({
    value: { policies: ["p"], rule: { port: 1 }, tags: ["new"] },
    paths: ["policies", "rule", "rule", "tag"],
  });
});

test("fills in added attributes silently, and reports removed ones that held something", () => {
  expect(coerce({ added: stringType, rule: list }, { gone: "x", blank: null })).toEqual({
    value: { added: null, rule: [] },
    paths: ["gone"],
  });
});

test("leaves the attributes alone for an upgrader", () => {
  const result = coerce(
    { added: stringType, rule: single },
    { gone: "x", rule: [{}] },
    { keepAttributes: true },
  );
  expect(result).toEqual({ value: { gone: "x", rule: {} }, paths: ["rule"] });
});

test("builds structure from flatmap keys", () => {
  const members = { rule: list, one: single, tags: mapOf(stringType), none: setOf(stringType) };
  const flat = {
    "rule.#": "2",
    "rule.10.port": "2",
    "rule.9.port": "1",
    "one.#": "1",
    "one.0.port": "3",
    "tags.%": "1",
    "tags.a.b": "c",
    "none.#": "0",
  };
  expect(coerce(members, flat).value).toEqual({
    rule: [{ port: 1 }, { port: 2 }],
    one: { port: 3 },
    tags: { "a.b": "c" },
    none: [],
  });
});

test("gives a type to blocks that now hold a dynamic attribute", () => {
  const schema = block({ rule: { nesting: "list", block: block({ any: dynamicType }) } });
  const coerced = coerceState(schema, json({ rule: [{ any: "x" }, { any: 1 }] })).json;
  expect(toPlain(fromJson(impliedType(schema), coerced))).toEqual({ rule: [{ any: "x" }, { any: 1 }] });
});

describe("for any schema", () => {
  const name = fc.constantFrom("a", "rule", "rules", "type", "value", "__proto__");
  const key = fc.oneof(name, fc.constantFrom("%", "#", "a.#", "a.0", "a.0.a", "rule.%", "rule.k"));
  const fields = <T>(keys: fc.Arbitrary<string>, member: fc.Arbitrary<T>) =>
    fc.array(fc.tuple(keys, member), { maxLength: 3 }).map((entries) => new Map(entries));
  const { type: types, loose } = fc.letrec<{ type: Type; loose: unknown }>((tie) => ({
    type: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(stringType, numberType, boolType, dynamicType),
      fc.tuple(fc.constantFrom(listOf, setOf, mapOf), tie("type")).map(([of, element]) => of(element)),
      fc.array(tie("type"), { maxLength: 2 }).map(tupleOf),
      fields(name, tie("type")).map(objectOf),
    ),
    loose: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, 0, 1, 2.5, "", "0", "1", "true", "x", "string"),
      fc.array(tie("loose"), { maxLength: 2 }),
      fields(key, tie("loose")),
    ),
  }));
  const schemaOf = (type: Type) => block({ a: type, rule: { nesting: "list", block: block({ a: type }) } });
  const conforming = (type: Type): fc.Arbitrary<unknown> => {
    if (type.kind === "object") {
      const members = [...type.attributes].map(([key, member]) =>
        conforming(member).map((v) => [key, v] as const),
      );
      return fc.tuple(...members).map((entries) => new Map(entries));
    }
    if (type.kind === "tuple") return fc.tuple(...type.elements.map(conforming));
    if (type.kind === "map") return fields(key, conforming(type.element));
    if ("element" in type) return fc.array(conforming(type.element), { maxLength: 3 });
    const text = fc.constantFrom("", "0", "1", "2", "string");
    return fc.option({ string: text, number: fc.integer(), bool: fc.boolean(), dynamic: loose }[type.kind]);
  };

  test("it throws only its own error, and otherwise gives state that conforms and needs no more", () => {
    let reshaped = 0;
    fc.assert(
      fc.property(types, fields(key, loose), loose, (type, more, a) => {
        const schema = schemaOf(type);
        let result: ReturnType<typeof coerceState>;
        try {
          result = coerceState(schema, fromPlain(new Map([["a", a], ...more])) as never);
        } catch (error) {
          return void expect(error).toBeInstanceOf(ValueError);
        }
        reshaped += result.changes.length;
        fromJson(impliedType(schema), result.json);
        expect(coerceState(schema, result.json)).toEqual({ json: result.json, changes: [] });
      }),
    );
    expect(reshaped).toBeGreaterThan(20);
  });

  test("it leaves conforming state untouched", () => {
    const cases = types
      .map(schemaOf)
      .chain((schema) => fc.tuple(fc.constant(schema), conforming(impliedType(schema))));
    fc.assert(
      fc.property(cases, ([schema, data]) => {
        const type = impliedType(schema);
        const state = toJson(type, convert(type, fromPlain(data)));
        const result = coerceState(schema, state);
        expect(result.changes).toEqual([]);
        expect(stringifyJson(result.json)).toBe(stringifyJson(state));
      }),
    );
  });
});
