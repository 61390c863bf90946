import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/index.js";
import { compileCached } from "./code-cache.js";

/** Runs a script as one process would, and tells whether its code came from the cache. */
function run(cacheFile: string, source = "(() => 6 * 7)()") {
  const { script, save } = compileCached(source, { filename: "script.js", cacheFile });
  const result = script.runInThisContext();
  save();
  return { result, cached: script.cachedDataRejected === false };
}

test("later runs use the cache, which stops being rewritten", () => {
  const file = tempFolder().path("code/a");
  expect([run(file), run(file)]).toEqual([
    { result: 42, cached: false },
    { result: 42, cached: true },
  ]);
  run(file);
  run(file);
  const settled = readFileSync(file);
  run(file);
  expect(readFileSync(file)).toEqual(settled);
});

test.each<[string, (bytes: Buffer) => Uint8Array]>([
  ["empty", () => Buffer.alloc(0)],
  ["truncated", (bytes) => bytes.subarray(0, -9)],
  ["altered", (bytes) => bytes.map((byte, index) => (index === bytes.length - 20 ? ~byte : byte))],
])("an %s entry is rebuilt", (_, damage) => {
  const file = tempFolder().path("a");
  run(file);
  writeFileSync(file, damage(readFileSync(file)));
  expect([run(file), run(file).cached]).toEqual([{ result: 42, cached: false }, true]);
});

test("the entry of another script of the same length is not trusted", () => {
  const folder = tempFolder();
  run(folder.path("a"), "1 + 1");
  writeFileSync(folder.path("b"), readFileSync(folder.path("a")));
  expect(run(folder.path("b"), "2 + 2")).toEqual({ result: 4, cached: false });
});

test("the cache stays bounded, and may be unwritable", () => {
  const folder = tempFolder();
  for (let index = 0; index < 30; index++) run(folder.path(`${index}`));
  expect(readdirSync(folder.dir)).toHaveLength(24);
  const impossible = `${folder.write("file", "")}/a`;
  expect([run(impossible).result, existsSync(impossible)]).toEqual([42, false]);
});
