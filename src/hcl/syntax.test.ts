import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { hclString } from "../install/index.js";
import { applySplices, attributeOf, literalOf, loadHcl, parseHcl } from "./index.js";

beforeAll(loadHcl);

test.each([
  ["a number", "x = 3.1", "3.1"],
  ["an exponent", "y = 1e3\nx = 2E-1", "2E-1"],
  ["parentheses", 'x = ("< 3.5")', "< 3.5"],
  ["escapes", 'x = "a\\n\\u00e9\\"$${b}"', 'a\né"${b}'],
  ["a byte order mark and CRLF", '\ufeffy = 1\r\nx = "a"\r\n', "a"],
  ["a heredoc whose marker is not ASCII", 'y = <<FIN_É\nx = "no"\nFIN_É\nx = "yes"\n', "yes"],
  ["comments", '/* x = 1 */ x = /* é */ "😀" # x = 2', "😀"],
  ["a template", 'x = "${a}"', undefined],
  ["a reference", "x = (a).b", undefined],
])("a literal is read through %s", (_, text, value) => {
  const file = parseHcl(text, "main.tf");
  expect([file.hasError, literalOf(attributeOf(file.body, "x"))]).toEqual([false, value]);
});

test.each([
  ["main.tf", 'locals {}\nresource a "dés" {\n  x = "1"\n}\n'],
  ["main.tf.json", '{"//": "note",\n"resource": {"a": {"d\\u00e9s": {"x": "1", "y": "${f(\\"\\/\\")}"}}}}'],
  ["main.tf.json", '\ufeff{"resource": [{"a":\n[{"dés": [{"x": "1", "y": -1e3}]}]}]}'],
])("a block of %s has its labels, its line and the range of each value", (path, text) => {
  const { body, hasError } = parseHcl(text, path);
  const [block, other] = body.blocks("resource", 2);
  expect([hasError, block.labels, block.line, other]).toEqual([false, ["a", "dés"], 2, undefined]);
  const { start, end } = attributeOf(block.body, "x").value;
  expect(applySplices(text, [{ start, end, text: '"2"' }])).toBe(text.replace('"1"', '"2"'));
});

test("a splice keeps the file's line ends, and two may not overlap", () => {
  expect(applySplices("a\r\nb", [{ start: 1, end: 1, text: "\nc" }])).toBe("a\r\nc\r\nb");
  const twice = { start: 0, end: 1, text: "" };
  expect(() => applySplices("ab", [twice, twice])).toThrow("overlap");
});

test("any string is read back from both syntaxes, and any text is parsed without a crash", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.string({ unit: "binary" }), (value, noise) => {
      const read = (text, path) => literalOf(attributeOf(parseHcl(text, path).body, "x"));
      expect(read(JSON.stringify({ x: value + noise }), "a.tf.json")).toBe(value + noise);
      if (!/[$%]/.test(value)) expect(read(`x = ${hclString(value)}`, "a.tf")).toBe(value);
      for (const path of ["a.tf", "a.tf.json"]) read(`x = ${noise}`, path);
    }),
  );
});
