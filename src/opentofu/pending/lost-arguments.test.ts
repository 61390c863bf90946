import { expect, test } from "vitest";
import { block, fakeTarget } from "../../../test/state/fakes.js";
import { fromPlain, listOf, mapOf, setOf, stringType } from "../../cty/index.js";
import { argumentDigests, lostArguments } from "./lost-arguments.js";

test.each([
  ["a text", stringType, "a", "a", true],
  ["another text", stringType, "a", "b", false],
  ["a list", listOf(stringType), ["a", "b"], ["a", "b"], true],
  ["a list in another order", listOf(stringType), ["a", "b"], ["b", "a"], false],
  ["a set in another order", setOf(stringType), ["a", "b"], ["b", "a"], true],
  ["a map", mapOf(stringType), { a: "1" }, { a: "1" }, true],
  ["a map with one more empty entry", mapOf(stringType), { a: "1" }, { a: "1", b: "" }, false],
])("only the very value that was applied is put back: %s", (_, type, applied, given, isPutBack) => {
  const target = fakeTarget(block({ value: type }));
  const [before, config] = [applied, given].map((value) => fromPlain({ value }));
  const stamp = { arguments: argumentDigests(target, before, before) };
  const pending = { target, stamp, prior: { state: fromPlain({ value: null }) } };
  expect(lostArguments(pending, config, [["value"]])).toEqual(isPutBack ? ["value"] : []);
});
