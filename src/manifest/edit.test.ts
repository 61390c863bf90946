import { expect, test } from "vitest";
import { editManifest, manifestData } from "./edit.js";

const BLOCK = `# top
name: a
version: 1.0.0
providers:
  a: # the main one
    source: x/a
    version: "1.0.0" # pinned

resources: # none yet
`;
const FLOW = "name: a\nversion: 1.0.0\nproviders: { a: { source: x/a, version: 1.0.0 } } # one line";
const JSON_TEXT = JSON.stringify(manifestData(BLOCK, "m"), null, 2);

test.each([
  ["blocks", BLOCK],
  ["flow", FLOW],
  ["JSON", JSON_TEXT],
  ["CRLF and a BOM", `\ufeff${BLOCK.replaceAll("\n", "\r\n")}`],
])("%s: an edit and its reverse keep every comment, and the way of writing", (_, text) => {
  const data = manifestData(text, "m");
  const providers = { a: { source: "x/a", version: "~> 2.0" }, a_1: { source: "x/a", version: "1.10" } };
  const wanted = { ...data, providers, resources: { "*": { provider: "a" }, true: { provider: "a_1" } } };
  const edited = editManifest(text, "m", wanted);
  expect(manifestData(edited, "m")).toEqual(wanted);
  expect(edited.match(/#.*/g)).toEqual(text.match(/#.*/g));
  expect(/[^\r]\n/.test(edited)).toBe(!text.includes("\r"));
  if (text === JSON_TEXT) expect(JSON.parse(edited)).toEqual(wanted);
  expect(manifestData(editManifest(edited, "m", data), "m")).toEqual(data);
});

test("a value that is shared through an anchor changes only where it should", () => {
  const text = "providers:\n  a: &a { source: x/a, version: 1.0.0 }\n  b: *a\n";
  const providers = { a: { source: "x/a", version: "2.0.0" }, b: { source: "x/a", version: "1.0.0" } };
  expect(manifestData(editManifest(text, "m", { providers }), "m")).toEqual({ providers });
});
