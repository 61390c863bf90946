import { decode, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { number, type, typed } from "../../test/fixtures/values.js";
import {
  BigNumber,
  Dynamic,
  dynamicType,
  equals,
  fromJson,
  fromMsgpack,
  fromPlain,
  listOf,
  MAX_DEPTH,
  mapOf,
  numberType,
  objectOf,
  parseJson,
  parseNumber,
  setOf,
  stringifyJson,
  stringType,
  toJson,
  toMsgpack,
  Unknown,
  unknown,
  ValueError,
  withSetsInOrder,
} from "./index.js";

const oracle = (t, value) => decode(toMsgpack(t, value), { useBigInt64: true });
const onlyOurError = (run) => {
  try {
    run();
  } catch (error) {
    expect(error).toBeInstanceOf(ValueError);
  }
};
const mutated = (source) =>
  fc
    .tuple(source, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), fc.nat(4))
    .map(([[t, bytes], edits, cut]) => {
      const copy = Buffer.from(bytes);
      for (const [at, byte] of edits) copy[at % copy.length] = byte;
      return [t, copy.subarray(0, copy.length - (cut === 4 ? 1 : 0))];
    });

describe("msgpack", () => {
  test("every value comes back, with its refinements and dynamic types", () => {
    fc.assert(
      fc.property(typed(true), ([t, value]) => {
        expect(fromMsgpack(t, toMsgpack(t, value))).toEqual(withSetsInOrder(t, value));
      }),
    );
  });

  test.each([
    ["5", 5],
    ["-33", -33n],
    ["9007199254740993", 9007199254740993n],
    ["9223372036854775808", "9223372036854775808"],
    ["0.5", 0.5],
    ["-1.25", -1.25],
    ["0.1", "0.1"],
    ["0.15", "0.15"],
    ["1e21", "1000000000000000000000"],
  ])("writes %s in the form that Terraform does", (text, wire) => {
    expect(oracle(numberType, parseNumber(text))).toBe(wire);
  });

  test("reads what another library writes", () => {
    const numbers = [0, -1, 200, -200, 70000, -70000, 2n ** 63n + 1n, 0.1, "1.10"];
    expect(fromMsgpack(listOf(numberType), encode(numbers, { useBigInt64: true }))).toEqual([
      0,
      -1,
      200,
      -200,
      70000,
      -70000,
      new BigNumber("9223372036854775809"),
      0.1,
      1.1,
    ]);
    expect(fromMsgpack(stringType, encode(new ExtData(77, Uint8Array.of(1, 2, 3))))).toBe(unknown);
  });

  test("writes unknowns, refinements and dynamic slots as the protocol has them", () => {
    expect([...toMsgpack(stringType, unknown)]).toEqual([0xd4, 0, 0]);
    const refined = oracle(stringType, new Unknown({ notNull: true, prefix: "ab" }));
    expect([refined.type, decode(refined.data)]).toEqual([12, { 1: false, 2: "ab" }]);
    const [description, content] = oracle(dynamicType, new Dynamic(listOf(stringType), ["a"]));
    expect([Buffer.from(description).toString(), content]).toEqual(['["list","string"]', ["a"]]);
  });

  test("sends a set in Terraform's order", () => {
    expect(oracle(setOf(numberType), [10, null, 9])).toEqual([9, 10, null]);
    expect(oracle(setOf(stringType), ["😀", "\uffff", "B", "a"])).toEqual(["B", "a", "\uffff", "😀"]);
  });

  test("names the place of a wrong or missing attribute, and no map key", () => {
    const t = objectOf([
      ["tags", mapOf(numberType)],
      ["name", stringType],
    ]);
    expect(() => fromMsgpack(t, encode({ name: "a", tags: { hidden: [] } }))).toThrow(
      'tags["…"]: expected number',
    );
    expect(() => fromMsgpack(t, encode({ tags: null }))).toThrow("name: the attribute is missing");
    expect(() => toMsgpack(t, fromPlain({ name: 1, tags: null }))).toThrow(
      "name: expected string, found a number",
    );
  });

  test("damaged bytes give only our own error", () => {
    const valid = typed(true).map(([t, value]) => [t, toMsgpack(t, value)]);
    const bytes = fc.oneof(mutated(valid), fc.tuple(type(), fc.uint8Array()));
    fc.assert(fc.property(bytes, ([t, data]) => onlyOurError(() => fromMsgpack(t, data))));
  });

  test("refuses a vast length and endless nesting at once", () => {
    expect(() => fromMsgpack(listOf(stringType), Uint8Array.of(0xdd, 255, 255, 255, 255))).toThrow(
      "more than",
    );
    const level = Buffer.concat([Uint8Array.of(0x92), encode(Buffer.from('"dynamic"'))]);
    expect(() => fromMsgpack(dynamicType, Buffer.concat(Array(100_000).fill(level)))).toThrow("deep");
  });
});

describe("JSON", () => {
  test("every known value comes back, and equal values give equal text", () => {
    fc.assert(
      fc.property(typed(), ([t, value]) => {
        const text = stringifyJson(toJson(t, value));
        const back = fromJson(t, parseJson(text));
        expect(back).toEqual(withSetsInOrder(t, value));
        expect(stringifyJson(toJson(t, back))).toBe(text);
      }),
    );
  });

  test("numbers keep every digit", () => {
    fc.assert(fc.property(number, (n) => equals(numberType, parseJson(stringifyJson(n)), n)));
    expect(stringifyJson(parseJson('{"b": 9007199254740993, "__proto__": 1e2}'))).toBe(
      '{"__proto__":100,"b":9007199254740993}',
    );
  });

  test("agrees with JSON.parse", () => {
    fc.assert(
      fc.property(fc.json(), (text) => {
        expect(JSON.parse(stringifyJson(parseJson(text)))).toEqual(JSON.parse(text));
      }),
    );
  });

  test("damaged text gives only our own error", () => {
    const valid = typed().map(([t, value]) => [t, Buffer.from(stringifyJson(toJson(t, value)))]);
    fc.assert(
      fc.property(mutated(valid), ([t, data]) => onlyOurError(() => fromJson(t, parseJson(data.toString())))),
    );
  });

  test.each([
    ["[".repeat(MAX_DEPTH + 2), "deep"],
    ["1e999999", "out of range"],
    ['{"password": hunter2}', "invalid JSON at line 1, column 14: expected a value"],
  ])("refuses input %#", (text, message) => {
    expect(() => parseJson(text)).toThrow(message);
  });

  test("an unknown cannot be stored", () => {
    expect(() => toJson(listOf(stringType), [unknown])).toThrow("[0]: an unknown value");
  });
});

test("blocks with dynamic attributes travel as one tuple, and keep each type", () => {
  const t = { ...listOf(objectOf([["any", dynamicType]])), untyped: true };
  const value = fromPlain([{ any: new Dynamic(setOf(stringType), ["a"]) }, { any: null }]);
  expect(Buffer.from(oracle(t, value)[0]).toString()).toBe(
    '["tuple",[["object",{"any":["set","string"]}],["object",{"any":"dynamic"}]]]',
  );
  expect(fromMsgpack(t, toMsgpack(t, value))).toEqual(value);
  expect(fromJson(t, toJson(t, value))).toEqual(value);
});

test.each([
  ["msgpack", () => fromMsgpack(numberType, toMsgpack(stringType, "1e4097"))],
  ["JSON", () => parseJson("1e4097")],
  ["text", () => fromJson(numberType, "1e4097")],
])("a number beyond the limit is refused with the limit, in %s", (_, read) => {
  expect(read).toThrow("the limits are 1e4096");
});
