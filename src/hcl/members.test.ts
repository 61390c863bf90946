import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import {
  addition,
  applySplices,
  entry,
  holderOf,
  keepLayout,
  loadHcl,
  nativeText,
  parseHcl,
  quote,
  removal,
} from "./index.js";

beforeAll(loadHcl);

const bodyOf = (file) => holderOf(file, file.isJson ? file.body : file.body.blocks()[0].body);

test("any member can be taken out or added, in both syntaxes and any layout, and the others stay", () => {
  const layouts = fc.record({
    newline: fc.constantFrom("\n", "\r\n"),
    indent: fc.constantFrom("  ", "\t", ""),
    gap: fc.constantFrom("", " # a = }", "\n"),
  });
  fc.assert(
    fc.property(
      fc.array(fc.string(), { minLength: 1, maxLength: 4 }),
      fc.nat(),
      fc.boolean(),
      layouts,
      (values, pick, isJson, { newline, indent, gap }) => {
        const lines = values.map(
          (value, index) => indent + entry({ isJson }, `k${index}`, quote(value.replace(/[$%]/g, ""))),
        );
        const text = (
          isJson ? `{\n${lines.join(",\n")}\n}` : `a {\n${lines.join(`${gap}\n`)}\n}\n`
        ).replaceAll("\n", newline);
        const file = parseHcl(text, isJson ? "a.tf.json" : "a.tf");
        const body = bodyOf(file);
        const namesAfter = (splices) => {
          const edited = parseHcl(applySplices(text, splices), file.path);
          if (isJson) JSON.parse(edited.text);
          expect(edited.hasError).toBe(false);
          return bodyOf(edited).members.map(({ name }) => name);
        };
        const [names, gone] = [values.map((_, index) => `k${index}`), body.members[pick % values.length]];
        expect(namesAfter([removal(file, gone)])).toEqual(names.filter((name) => name !== gone.name));
        expect(namesAfter(addition(file, body, () => entry(file, "added", "1")))).toEqual([
          ...names,
          "added",
        ]);
      },
    ),
  );
});

test.each([
  [
    "equals signs and comments are aligned",
    "a {\n  b = 1\n}",
    'a {\n  b = 1 # x\n  long = "= #" # y\n}',
    'a {\n  b    = 1     # x\n  long = "= #" # y\n}',
  ],
  [
    "a value of several lines ends a run",
    "a {\n  b = 1\n}",
    "a {\n  b = 1\n  long = [\n1,\n]\n}",
    "a {\n  b = 1\n  long = [\n    1,\n  ]\n}",
  ],
  [
    "a heredoc is left alone",
    "a {\n  b = 1\n}",
    "a {\n  long = <<E\nx  = {\nE\n  b = 1\n}",
    "a {\n  long = <<E\nx  = {\nE\n  b    = 1\n}",
  ],
  [
    "a block that was not formatted stays as it is written",
    "a {\n\tb = 1\n}",
    "a {\n\tb = 1\n\tlong = 2\n}",
    "a {\n\tb = 1\n\tlong = 2\n}",
  ],
])("%s", (_, before, after, expected) => {
  expect(keepLayout(before, after)).toBe(expected);
});

test.each([
  ["${ var.a }", "var.a"],
  ["a\\b", '"a\\\\b"'],
  ['say "${lookup(var.a, "b")}"\n', '"say \\"${lookup(var.a, "b")}\\"\\n"'],
  ["${var.a}${var.b}", '"${var.a}${var.b}"'],
  ["$${not.code}\t", '"$${not.code}\\t"'],
  ["${~ var.a ~}", '"${~ var.a ~}"'],
  ['%{ if var.a }"%{ endif }', '"%{ if var.a }\\"%{ endif }"'],
  ['${[for v in var.a : { b = "}${v}" }]}', '[for v in var.a : { b = "}${v}" }]'],
  ['a ${join("}", var.a)}', undefined],
])("the JSON string %j is %j in the native syntax", (template, native) => {
  const file = parseHcl(JSON.stringify({ a: template }), "a.tf.json");
  expect(nativeText(file, bodyOf(file).members[0].value)).toBe(native);
});
