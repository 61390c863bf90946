import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { typed } from "../../test/fixtures/values.js";
import { pathsRevealing, SecretFinder, secretTexts } from "../secrets/index.js";
import {
  boolType,
  convert,
  Dynamic,
  distinct,
  dynamicType,
  equals,
  formatPath,
  fromPlain,
  hash,
  listOf,
  mapOf,
  numberType,
  objectOf,
  PathSet,
  pairEqual,
  parseNumber,
  setOf,
  stringType,
  tupleOf,
  unknown,
  withSetsInOrder,
} from "./index.js";

describe("convert", () => {
  test.each([
    [numberType, "5", 5],
    [numberType, "9007199254740993", parseNumber("9007199254740993")],
    [stringType, 1e-7, "0.0000001"],
    [stringType, true, "true"],
    [stringType, "e\u0301", "é"],
    [boolType, "false", false],
    [setOf(stringType), ["b", 1, "b", "1"], ["b", "1"]],
    [objectOf([["a", stringType]]), new Map(), new Map([["a", null]])],
    [dynamicType, ["a", 1], new Dynamic(tupleOf([stringType, numberType]), ["a", 1])],
  ])("does as Terraform does: %#", (type, given, wanted) => {
    expect(convert(type, given)).toEqual(wanted);
  });

  test.each([
    [numberType, "", "expected number, found a string"],
    [numberType, "0x10", "expected number"],
    [boolType, 1, "expected bool, found a number"],
    [listOf(boolType), ["yes"], "[0]: expected bool"],
    [objectOf([]), new Map([["a", 1]]), "a: there is no such attribute"],
  ])("refuses what Terraform refuses: %#", (type, given, message) => {
    expect(() => convert(type, given)).toThrow(message);
  });

  test("leaves a conforming value as it is", () => {
    fc.assert(fc.property(typed(true), ([type, value]) => void expect(convert(type, value)).toEqual(value)));
  });
});

describe("equality", () => {
  test("ignores the order of sets, and equal values hash alike", () => {
    fc.assert(
      fc.property(typed(true), ([type, value]) => {
        const reordered = withSetsInOrder(type, value);
        return equals(type, value, reordered) && hash(value) === hash(reordered);
      }),
    );
    expect(equals(listOf(numberType), [1, 2], [2, 1])).toBe(false);
    expect(
      equals(dynamicType, new Dynamic(listOf(numberType), [1]), new Dynamic(setOf(numberType), [1])),
    ).toBe(false);
  });

  test("pairs members as the plain quadratic search does", () => {
    const members = fc.array(fc.array(fc.nat(2), { maxLength: 2 }));
    fc.assert(
      fc.property(members, members, (left, right) => {
        const free = right.map(String);
        const plain = left.map((member) => {
          const index = free.indexOf(String(member));
          if (index < 0) return undefined;
          free[index] = "taken";
          return index;
        });
        expect(pairEqual(listOf(numberType), left, right)).toEqual(plain);
      }),
    );
  });

  test("unknown members of a set never merge", () => {
    expect(distinct(stringType, [unknown, "a", unknown, "a"])).toEqual([unknown, "a", unknown]);
  });
});

describe("secrecy", () => {
  const type = objectOf([
    ["keys", mapOf(stringType)],
    ["url", stringType],
    ["names", setOf(stringType)],
    ["n", stringType],
  ]);
  const value = fromPlain({
    keys: { a: "long-secret", b: "x" },
    url: "u:long-secret@h",
    names: ["x"],
    n: "xx",
  });

  test("follows a copy", () => {
    const finder = new SecretFinder(secretTexts(type, value, PathSet.of([["keys"]])));
    const paths = pathsRevealing(type, value, (text) => finder.reveals(text));
    expect(paths.map((path) => formatPath(path))).toEqual(['keys["a"]', 'keys["b"]', "url", "names"]);
  });

  test("a path stands for all beneath it, and a secret map's keys are not shown", () => {
    const set = PathSet.of([["keys", { key: "a" }], ["keys"], ["list", 0]]);
    expect([...set]).toEqual([["keys"], ["list", 0]]);
    expect([set.covers(["list"]), set.touches(["list"]), set.touches(["list", 1])]).toEqual([
      false,
      true,
      false,
    ]);
    expect(formatPath(["keys", { key: "a" }], (path) => set.covers(path))).toBe("keys[(secret)]");
  });
});
