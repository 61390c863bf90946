import { expect, test } from "vitest";
import { decodeText, readText } from "./read-text.js";

const TEXT = '{"city": "Zürich 🏔"}\r\n';
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16, as PowerShell saves it", utf16(`\ufeff${TEXT}`)],
  ["big-endian UTF-16", utf16(`\ufeff${TEXT}`).swap16()],
])("%s is read", (_, bytes) => {
  expect(decodeText(bytes, "f")).toBe(TEXT);
});

test.each([
  ["Windows-1252", Buffer.from("Zürich", "latin1")],
  ["UTF-16 without a byte order mark", utf16("{}")],
  ["UTF-32", Buffer.from("fffe00007b000000", "hex")],
  ["UTF-16 that was cut short", utf16("\ufeff{}").subarray(0, 5)],
])("%s is refused by name", (encoding, bytes) => {
  expect(() => decodeText(bytes, "prod.tfstate")).toThrow(new RegExp(`prod.tfstate.*${encoding}.*as UTF-8`));
});

test("a file that cannot be opened is named", () => {
  expect(() => readText("no/such.lock")).toThrow("Cannot read no/such.lock: ENOENT");
});
