import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { TfmuxError } from "../base/index.js";
import { decodeParameter, encodeParameter } from "./index.js";

const root = join(import.meta.dirname, "../..");
const stored = readFileSync(join(root, "test/fixtures/formats/parameter-v1.json"));
const altered = (change) => Buffer.from(JSON.stringify({ ...JSON.parse(stored.toString()), ...change }));

test("a parameter of format 1 opens, and encodes to the same bytes in any order of keys", () => {
  const definition = decodeParameter(stored);
  expect(definition).toMatchObject({
    format: 1,
    name: "acme",
    manifestFile: "infra/tfmux.yaml",
    aliases: ["corp"],
  });
  expect(definition.providers.map(({ pin }) => pin.kind)).toEqual(["source", "import", "path"]);
  const reversed = Object.fromEntries([...Object.entries(definition).reverse(), ["filter", undefined]]);
  expect(Buffer.from(encodeParameter(reversed)).toString()).toBe(stored.toString().trim());
});

test("a newer format is refused as such, whatever else it holds", () => {
  expect(() => decodeParameter(altered({ format: 2, providers: 7 }))).toThrow(
    /newer tfmux.*format 2.*Upgrade tfmux/,
  );
});

test.each([
  [Buffer.from('{"remote":{"url":"hashicorp/random","version":"3.9.0"}}'), "is not from tfmux"],
  [stored.subarray(0, 200), "invalid JSON"],
  [
    altered({
      providers: [{ key: "a", pin: { kind: "path", path: "a", address: "a/b/c", sha256: "../x" } }],
    }),
    "sha256 is not a SHA-256 hash",
  ],
])("damage is named (%#)", (bytes, message) => {
  expect(() => decodeParameter(bytes)).toThrow(message);
});

test("any bytes give a definition that encodes again, or one of our errors", () => {
  const paths = (data, at = []) =>
    typeof data === "object"
      ? Object.keys(data).flatMap((key) => [[...at, key], ...paths(data[key], [...at, key])])
      : [];
  const withValue = fc
    .tuple(fc.constantFrom(...paths(JSON.parse(stored.toString()))), fc.jsonValue())
    .map(([path, value]) => {
      const data = JSON.parse(stored.toString());
      path.slice(0, -1).reduce((parent, key) => parent[key], data)[path.at(-1)] = value;
      return Buffer.from(JSON.stringify(data));
    });
  const withBytes = fc
    .tuple(fc.nat(stored.length), fc.nat(8), fc.uint8Array({ maxLength: 4 }))
    .map(([at, length, bytes]) =>
      Buffer.concat([stored.subarray(0, at), bytes, stored.subarray(at + length)]),
    );
  fc.assert(
    fc.property(fc.oneof(withValue, withBytes, fc.uint8Array()), (bytes) => {
      let definition;
      try {
        definition = decodeParameter(bytes);
      } catch (error) {
        if (error instanceof TfmuxError) return;
        throw error;
      }
      expect(decodeParameter(encodeParameter(definition))).toEqual(definition);
    }),
  );
});

test("opening a parameter loads no parser, validator, bundler or download library", async () => {
  const entry = "src/assembly/index.ts";
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    packages: "external",
    platform: "node",
    format: "esm",
  };
  const { metafile } = await build({ ...options, absWorkingDir: root, entryPoints: [entry] });
  // The installer and the bundle loader are imported on demand, but a parameter may demand them.
  const loaded = new Set([entry, "src/install/session.ts", "src/authoring/index.ts"]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  }
  expect(loaded).toContain("src/muxer/muxer.ts");
  expect(
    ["yaml", "zod", "esbuild", "undici", "yauzl", "openpgp", "proper-lockfile"].filter((name) =>
      loaded.has(name),
    ),
  ).toEqual([]);
});
