import {
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../base/index.js";
import { hashFile, readCachedSchema, writeCachedSchema } from "./cache.js";

function folder() {
  const dir = mkdtempSync(join(tmpdir(), "cache-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test("an entry with any byte changed or missing, or for another binary, is a miss", async () => {
  const dir = folder();
  const bytes = { catalogs: Buffer.from("catalogs\n"), identities: Buffer.from("identities") };
  await writeCachedSchema(dir, "a", bytes);
  expect(await readCachedSchema(dir, "a")).toEqual(bytes);
  const file = join(dir, "schemas", sha256("a"));
  copyFileSync(file, join(dir, "schemas", sha256("b")));
  expect(await readCachedSchema(dir, "b")).toBeUndefined();
  const whole = readFileSync(file);
  for (const [at, byte] of whole.entries()) {
    for (const damaged of [whole.subarray(0, at), Buffer.from(whole).fill(byte ^ 1, at, at + 1)]) {
      writeFileSync(file, damaged);
      expect(await readCachedSchema(dir, "a")).toBeUndefined();
    }
  }
});

test("a file is hashed once, and again when it changes with the same size and date", async () => {
  const dir = folder();
  const file = join(dir, "binary");
  const write = (text) => [writeFileSync(file, text), utimesSync(file, 1000, 1000)];
  const memo = () => statSync(join(dir, "hashes", readdirSync(join(dir, "hashes"))[0])).ino;
  write("one");
  await setTimeout(50);
  expect(await hashFile(file, dir)).toBe(sha256("one"));
  const written = memo();
  expect([await hashFile(file, dir), memo()]).toEqual([sha256("one"), written]);
  write("two");
  expect(await hashFile(file, dir)).toBe(sha256("two"));
});
