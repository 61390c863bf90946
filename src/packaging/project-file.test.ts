import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { withPluginEntries } from "./project-file.js";

const entriesOf = (name, ...versions) => [
  ...versions.map((version) => ({ name, path: `ours/${name}/${version}`, version })),
  { name, path: `ours/${name}/other` },
];
const edit = (text, entries, name = "aws") =>
  withPluginEntries(text, "Pulumi.yaml", { name, folder: "ours" }, entries);
const ENTRIES = entriesOf("aws", "6.0.0");

const FILES = {
  "numbers that a writer would respell":
    "name: a\nconfig:\n    level: 0755   # octal\n    big: 1e3\n    id: 012345678901234567890\n",
  "no last line break": "name: a\nruntime: yaml",
  "CRLF and a byte-order mark": "\uFEFFname: a\r\nruntime: yaml\r\n",
  "both kinds of line ending":
    "name: a\r\nplugins:\n  providers:\r\n  - { name: x, path: y }\nruntime: yaml\r\n",
  "comments at the end": "name: a # ours\n\n# the end\n",
  "document markers": "---\nname: a\n...\n",
  "an indented document": "  name: a\n  runtime: yaml\n",
  "an empty last value": "name: a\nconfig: # none\n",
  "a last block scalar with no line break": "name: a\ndescription: |\n  text",
  "a last block scalar that keeps blank lines": "\uFEFFname: a\ndescription: |+\n  text\n\n\n",
  "other kinds of plugins": "plugins:\n    analyzers:\n    - name: x\n      path: y\nname: a\n",
  "other providers": "plugins:\n  providers:\n  - name: x # theirs\n    path: y\n\nname: a\n",
  "a flow list": "plugins: { providers: [ { name: x, path: y } ] }\nname: a\n",
  "a commented empty list": "plugins:\n  providers: # none yet\nname: a\n",
  JSON: '{\n\t"name": "a",\n\t"config": { "level": 1.50 }\n}\n',
};

test.each(Object.entries(FILES))("only the entries come and go in a file with %s", (_, text) => {
  const attached = edit(text, ENTRIES);
  const [{ plugins: before, ...was }, { plugins, ...is }] = [parse(text), parse(attached)];
  expect([is, plugins]).toEqual([was, { ...before, providers: [...(before?.providers ?? []), ...ENTRIES] }]);
  expect(edit(attached, ENTRIES)).toBe(attached);
  expect(edit(attached, [])).toBe(text);
  if (text.includes("\r") && !/[^\r]\n/.test(text)) expect(attached).not.toMatch(/[^\r]\n/);
  if (text.startsWith("{")) expect(JSON.parse(attached).plugins.providers).toEqual(ENTRIES);
});

test.each([
  "plugins:\n",
  "plugins: ~\n",
  "plugins: {}\n",
  "plugins:\n  providers: []\n",
  "plugins: { providers: null }\n",
])("an empty section is filled: %j", (section) => {
  expect(parse(edit(`${section}name: a\n`, ENTRIES))).toEqual({ name: "a", plugins: { providers: ENTRIES } });
});

test("any order of attaching and detaching two packages ends with the first bytes", () => {
  const step = fc.tuple(fc.constantFrom("aws", "null"), fc.option(fc.subarray(["1.0.0", "2.0.0-alpha.1+b"])));
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(FILES)), fc.array(step, { maxLength: 5 }), (text, steps) => {
      let now = text;
      for (const [name, versions] of steps) {
        const entries = versions ? entriesOf(name, ...versions) : [];
        now = edit(now, entries, name);
        expect((parse(now).plugins?.providers ?? []).filter((one) => one.name === name)).toEqual(entries);
      }
      expect(edit(edit(now, []), [], "null")).toBe(text);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  ["name: [a\n", /^Pulumi.yaml cannot be read: .* at line 2, column 1\. Correct it first\.$/],
  ["", /not a map/],
  ["plugins: { providers: 3 }\n", /is not a list/],
  ["plugins: { providers: [{ name: aws, path: ./bin }] }\n", /a plugin of its own/],
  ["base: &p { providers: [{ name: x, path: y }] }\nother: *p\nplugins: *p\n", /anchor/],
])("%j is refused", (text, message) => {
  expect(() => edit(text, ENTRIES)).toThrow(message);
});
