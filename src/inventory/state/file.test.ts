import { expect, test } from "vitest";
import { parseState } from "./file.js";

const urn = "urn:pulumi:dev::p::pulumi:pulumi:Stack::p-dev";
const STACK = JSON.stringify({
  deployment: { resources: [{ urn, type: "pulumi:pulumi:Stack", outputs: { city: "Zürich" } }] },
});
const TFSTATE = JSON.stringify({ version: 4, lineage: "l", outputs: { city: { value: "Zürich" } } });
const withResource = (mode, size) =>
  TFSTATE.replace(
    /\}$/,
    `,"resources":[{"mode":"${mode}","type":"a_b","name":"c","provider":"provider.a","instances":[{"attributes":{"size":${size}}}]}]}`,
  );

test.each([
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-8 with a byte order mark", (text) => Buffer.from(`\ufeff${text}\r\n`)],
  ["UTF-16, as PowerShell saves it", (text) => Buffer.from(`\ufeff${text}\r\n`, "utf16le")],
])("either engine's state is read in %s", (_, encode) => {
  expect(parseState(encode(STACK), "s").outputs().get("city")).toBe("Zürich");
  expect(parseState(encode(TFSTATE), "s").outputs.get("output.city")).toBe("Zürich");
});

test.each([
  [Buffer.from(TFSTATE, "latin1"), "Windows-1252"],
  ["", "it is empty"],
  [TFSTATE.slice(0, -4), "cut short"],
  [TFSTATE.replace('"Zürich"', '"Zürich",\n'), "invalid JSON at line 2, column 1"],
  [`Warning\n${TFSTATE}`, "other text comes before"],
  ['{"encrypted_data":"Zürich"}', "OpenTofu encrypted it"],
  ['{"format_version":"1.0"}', "show -json"],
  [TFSTATE.replace("4", "3"), "only version 4"],
  ['{"deployment":{"resources":[{"urn":["Zürich"]}]}}', "malformed at deployment.resources.0.urn"],
  [withResource("manged", 1), 'a_b.c has the mode "manged"'],
  [withResource("managed", "1e4097"), "4096"],
  ["[]", "neither an exported stack nor"],
])("a file that is no state is refused with the cause, and is not quoted: %#", (content, cause) => {
  const parse = () => parseState(Buffer.from(content), "s.json");
  expect(parse).toThrow(cause);
  expect(parse).toThrow(/^Cannot read s\.json: (?!.*rich)/);
});
