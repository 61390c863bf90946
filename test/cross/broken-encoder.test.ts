import { cpSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCommand, sharedEnv, tempFolder, tools } from "../support/index.js";
import { testProvider } from "./support.js";

const root = join(import.meta.dirname, "../..");

/** The classic mistake: an empty list is sent as null. */
const BROKEN_ENCODER = `
import { toMsgpack as encode } from "./sound-msgpack.js";
export * from "./sound-msgpack.js";
const spoil = (item) => (Array.isArray(item) && item.length === 0 ? null : item);
export const toMsgpack = (type, value) =>
  encode(type, value instanceof Map ? new Map([...value].map(([key, item]) => [key, spoil(item)])) : value);
`;

async function buildBrokenPackage() {
  const copy = tempFolder();
  for (const name of ["src", "scripts", "proto", "package.json", "LICENSE"])
    cpSync(join(root, name), copy.path(name), { recursive: true });
  symlinkSync(join(root, "node_modules"), copy.path("node_modules"));
  renameSync(copy.path("src/cty/msgpack.ts"), copy.path("src/cty/sound-msgpack.ts"));
  copy.write("src/cty/msgpack.ts", BROKEN_ENCODER);
  copy.write("build.ts", 'import { build } from "./scripts/build.js";\nawait build({ outDir: "dist" });');
  await runCommand(process.execPath, ["--import", "tsx", "build.ts"], { cwd: copy.dir });
  return copy;
}

it("catches a broken encoder, through the built `tfmux/testing` and its defaults", async () => {
  const { crossTest } = await import((await buildBrokenPackage()).path("dist/testing.js"));
  const resources = {
    empty: { type: "fw_attributes", config: { name: "empty", list_item: [] } },
    sound: { type: "fw_attributes", config: { name: "sound", list_item: ["a"] } },
  };
  const { mismatches, report } = await crossTest(
    { providers: { fw: await testProvider("fw") }, steps: [{ do: "apply", resources }] },
    {
      reference: "tofu",
      engine: await tools.tofu(),
      pulumi: await tools.pulumi(),
      yamlHost: await tools.yamlHost(),
      env: sharedEnv(),
    },
  );

  expect(report).toContain(
    "Step 1, under Pulumi: apply of fw_attributes at config.list_item\n  reference: []\n  tfmux:     null",
  );
  expect(mismatches).toContainEqual(
    expect.objectContaining({ what: "state", of: "empty", path: "attributes.list_item" }),
  );
  expect(JSON.stringify(mismatches)).not.toContain("sound");
});
