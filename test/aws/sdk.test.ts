import { beforeAll, expect, test } from "vitest";
import { tempFolder, tfmux, tools } from "../support/index.js";
import { compileSdk, LANGUAGES } from "../support/sdks.js";

let schema;

beforeAll(async () => {
  const folder = tempFolder();
  const providers = { aws: { path: await tools.provider("aws", "6.46.0") } };
  folder.write("tfmux.yaml", { name: "aws", version: "1.0.0", providers });
  schema = folder.write("schema.json", (await tfmux(["schema"], { cwd: folder.dir })).stdout);
});

test.each(LANGUAGES)("the %s SDK of all of AWS passes its language's checks", async (language) => {
  expect(await compileSdk(schema, language, true)).toBe("");
});
