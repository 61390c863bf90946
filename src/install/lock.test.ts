import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { readLock, readTerraformLock, writeLock } from "./index.js";

const FIXTURE = "test/fixtures/formats/lock-v1.json";
const text = readFileSync(FIXTURE, "utf8");
const read = (content: string) => readLock({ lockFile: tempFolder().write("tfmux.lock.json", content) });

test("opens a version 1 lock, and writes it back byte for byte", async () => {
  const lock = readLock({ lockFile: FIXTURE });
  expect(lock.get("old")).toEqual({
    address: "registry.opentofu.org/acme/toy",
    version: "1.0.0",
    hashes: [`zh:${"1".repeat(64)}`],
  });
  const file = tempFolder().path("lock");
  await writeLock({ lockFile: file }, new Map([...lock].reverse()));
  expect(readFileSync(file, "utf8")).toBe(text);
});

test("reads a lock that was saved on Windows", () => {
  expect(read(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(readLock({ lockFile: FIXTURE }));
});

test.each([
  [text.replace('"formatVersion": 1', '"formatVersion": 3'), /has format 3.*Upgrade tfmux/],
  [`<<<<<<< HEAD\n${text}=======\n${text}>>>>>>> other\n`, /unresolved merge conflict/],
  [text.slice(0, 80), /invalid JSON at line \d/],
  [text.replace(": 1,", ": 1"), /invalid JSON at line 3, column 3: expected ","/],
  ["null", /not a tfmux lock/],
  [text.replace("1.0.0", "../1.0.0"), /exact version.*"old"/],
  [text.replace(/"zh:1+"/, ""), /hashes for "old"/],
])("refuses a damaged or newer lock (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("reads a lock that PowerShell's `>` saved, and refuses Windows-1252 by name", () => {
  const lockFile = tempFolder().path("tfmux.lock.json");
  writeFileSync(lockFile, `\uFEFF${text}`, "utf16le");
  expect(readLock({ lockFile })).toEqual(readLock({ lockFile: FIXTURE }));
  writeFileSync(lockFile, text.replace("old", "Zürich"), "latin1");
  expect(() => readLock({ lockFile })).toThrow("Windows-1252");
});

test("reads a .terraform.lock.hcl", () => {
  const zh = `zh:${"a".repeat(64)}`;
  const file = tempFolder().write(
    ".terraform.lock.hcl",
    `# comment\nprovider "registry.terraform.io/DataDog/datadog" {\n  version = "3.1.0"\n  constraints = "~> 3.0"\n  hashes = [\n    "${zh}",\n    "h9:later",\n  ]\n}\n`,
  );
  expect(readTerraformLock(file)).toEqual([
    {
      pin: { address: "registry.terraform.io/datadog/datadog", version: "3.1.0", hashes: [zh] },
      constraints: "~> 3.0",
    },
  ]);
});
