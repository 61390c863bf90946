import { cpSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { lazy } from "../../src/base/index.js";
import { runCommand, sharedEnv, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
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

/** Each is a wrong way to call a provider, and is turned on by `FAULT`. */
const BROKEN_CALLS = `
import { connect as sound } from "./sound-connection.js";
export * from "./sound-connection.js";
export function connect(member, settings) {
  const [{ call, isReady }, fault] = [sound(member, settings), process.env.FAULT];
  const broken = async (name, request) => {
    if (fault === "validate" && name === "validateResource") return { diagnostics: [] };
    if (fault === "read" && name === "read") return { ...request, diagnostics: [] };
    if (fault === "configure") return member.provider.call(name, request);
    if (fault === "apply" && name === "apply") request = { ...request, planned: { ...request.planned, private: Buffer.from("{}") } };
    return call(name, request);
  };
  return { call: broken, isReady };
}
`;

const brokenPackage = lazy(async () => {
  const copy = tempFolder();
  for (const name of ["src", "scripts", "proto", "package.json", "LICENSE"])
    cpSync(join(root, name), copy.path(name), { recursive: true });
  symlinkSync(join(root, "node_modules"), copy.path("node_modules"));
  renameSync(copy.path("src/cty/msgpack.ts"), copy.path("src/cty/sound-msgpack.ts"));
  copy.write("src/cty/msgpack.ts", BROKEN_ENCODER);
  renameSync(copy.path("src/muxer/connection.ts"), copy.path("src/muxer/sound-connection.ts"));
  copy.write("src/muxer/connection.ts", BROKEN_CALLS);
  copy.write("build.ts", 'import { build } from "./scripts/build.js";\nawait build({ outDir: "dist" });');
  await runCommand(process.execPath, ["--import", "tsx", "build.ts"], { cwd: copy.dir });
  return copy;
});

async function crossBroken(testCase) {
  const { crossTest } = await import((await brokenPackage()).path("dist/testing.js"));
  const programs = {
    engine: await tools.tofu(),
    pulumi: await tools.pulumi(),
    yamlHost: await tools.yamlHost(),
  };
  return crossTest(testCase, { reference: "tofu", ...programs, env: sharedEnv() });
}

it.each(LONG ? ["validate", "configure", "read", "apply"] : ["validate"])(
  "notices a missing or wrong call to %s",
  async (FAULT) => {
    const steps = [
      { do: "apply", resources: { a: { type: "fw_disk", config: { name: "a", size: "1GB" } } } },
    ];
    const resources = { a: { type: "fw_disk", config: { name: "a", gigabytes: 1 } } };
    if (FAULT === "read")
      steps.push({ do: "switch", providers: { fw: await testProvider("fw", 2) }, resources });
    const { mismatches } = await crossBroken({
      providers: { fw: await testProvider("fw") },
      steps,
      env: { FAULT },
    });
    expect(mismatches.map(({ what }) => what)).toContain(FAULT);
  },
);

it("catches a broken encoder, through the built `tfmux/testing` and its defaults", async () => {
  const resources = {
    empty: { type: "fw_attributes", config: { name: "empty", list_item: [] } },
    sound: { type: "fw_attributes", config: { name: "sound", list_item: ["a"] } },
  };
  const providers = { fw: await testProvider("fw") };
  const { mismatches, report } = await crossBroken({
    providers,
    // The checks would stop the plan that follows from the mistake, before any apply could be compared.
    manifest: { checks: "warn" },
    steps: [{ do: "apply", resources }],
  });

  expect(report).toContain(
    "Step 1, under Pulumi: apply of fw_attributes at config.list_item\n  reference: []\n  tfmux:     null",
  );
  expect(mismatches).toContainEqual(
    expect.objectContaining({ what: "state", of: "empty", path: "attributes.list_item" }),
  );
  expect(JSON.stringify(mismatches)).not.toContain("sound");
});
