import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../../test/support/index.js";
import { platformName } from "../../install/index.js";
import { checkNodeBinary } from "./node-binary.js";

/** A program with these bytes, in hex, at these offsets. */
function program(header, text = "napi_create_object") {
  const bytes = Buffer.alloc(2048);
  for (const [at, hex] of Object.entries(header)) bytes.write(hex, Number(at), "hex");
  bytes.write(text, 1500);
  const file = tempFolder().path("node");
  writeFileSync(file, bytes);
  return file;
}

test.each([
  ["linux_arm64", { 0: "7f454c460201", 18: "b700" }],
  ["darwin_arm64", { 0: "cffaedfe0c000001" }],
  ["darwin_arm64", { 0: "cafebabe0000000201000007", 28: "0100000c" }],
  ["windows_amd64", { 0: "4d5a", 60: "80", 132: "6486" }],
])("a Node for %s is taken for that platform alone, and another program is not", async (platform, header) => {
  await checkNodeBinary(program(header), platform);
  await expect(checkNodeBinary(program(header), "linux_amd64")).rejects.toThrow(
    new RegExp(`but for .*${platform}`),
  );
  await expect(checkNodeBinary(program(header, "ls"), platform)).rejects.toThrow("is not Node");
});

test("the shell is no Node, and a header that points past the end is no program", async () => {
  await expect(checkNodeBinary("/bin/sh", platformName())).rejects.toThrow("is not Node");
  await expect(checkNodeBinary(program({ 0: "4d5a", 60: "ffff" }), "windows_amd64")).rejects.toThrow(
    "is not a program",
  );
});
