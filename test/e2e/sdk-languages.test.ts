import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { tempFolder, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
import { compileSdk, LANGUAGES } from "../support/sdks.js";

let schema;

beforeAll(async () => {
  const folder = tempFolder();
  folder.write("x.js", readFileSync("test/fixtures/naming/awkward.js", "utf8"));
  const providers = {
    x: { import: "./x.js", configKey: "x" },
    local: { path: await tools.provider("local", "2.9.0") },
    tls: { path: await tools.provider("tls", "4.3.0") },
  };
  folder.write("tfmux.yaml", { name: "acme", version: "1.0.0", providers });
  schema = folder.write("schema.json", (await tfmux(["schema"], { cwd: folder.dir })).stdout);
});

// sdk.test.ts compiles and runs a TypeScript SDK in every run.
test.runIf(LONG).each(LANGUAGES)(
  "the %s SDK of local, tls and a provider with hostile names and texts compiles",
  async (language) => {
    expect(await compileSdk(schema, language)).toBe("");
  },
);
