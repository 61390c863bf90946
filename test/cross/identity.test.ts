import { beforeAll, describe, expect, it } from "vitest";
import { createFolder } from "../../src/testing/files.js";
import type { CaseResources, CrossResult } from "../../src/testing/index.js";
import { LONG } from "../support/long.js";
import { NEEDED } from "./needed.js";
import { cross, subjects, testProvider } from "./support.js";

const EXISTING = { fwById: "fw", fwByIdentity: "fw", sdkById: "sdk", sdkByIdentity: "sdk" };

function createExisting(dir: string) {
  for (const name of Object.keys(EXISTING)) {
    createFolder(dir).write(`remote/${name}.json`, { id: name, name, value: "theirs", revision: 1 });
  }
}

function resources(value: string): CaseResources {
  const imported = Object.entries(EXISTING).map(([name, provider]) => [
    name,
    {
      type: `${provider}_object`,
      config: { name, value },
      import: name.endsWith("Identity") ? { name } : name,
    },
  ]);
  const first = value === "theirs";
  return {
    ...Object.fromEntries(imported),
    fw: { type: "fw_object", config: { name: "fw", value } },
    sdk: { type: "sdk_object", config: { name: "sdk", value } },
    fwReplaced: { type: "fw_object", config: { name: "fwReplaced", zone: value } },
    sdkReplaced: { type: "sdk_object", config: { name: "sdkReplaced", zone: value } },
    moved: first
      ? { type: "sdk_disk", config: { name: "moved", size: "10GB" } }
      : { type: "fw_volume", config: { name: "moved", gigabytes: 10 }, movedFrom: "sdk_disk" },
  };
}

const halfMade = (fail: string | null) => ({ type: "sdk_object", config: { name: "halfMade", fail } });

describe("identity, import, moves and a failed create, against Terraform", () => {
  let result: CrossResult;
  const requests = (step: number, wanted: string) =>
    result.steps[step].calls.filter(({ kind }) => kind === wanted).map(({ request }) => request);

  beforeAll(async () => {
    result = await cross(
      {
        providers: { fw: await testProvider("fw"), sdk: await testProvider("sdk") },
        manifest: { resources: { fw_volume: { upgradeOutputs: "allow" } } },
        steps: [
          { do: "outside", change: createExisting },
          { do: "apply", resources: resources("theirs") },
          { do: "apply", resources: { ...resources("theirs"), halfMade: halfMade("create") }, fails: true },
          { do: "apply", resources: { ...resources("ours"), halfMade: halfMade(null) } },
          { do: "refresh" },
          { do: "destroy" },
        ],
      },
      { reference: "terraform", subjects: subjects("pulumi") },
    );
  });

  it("covers imports by ID and by identity, a move, and identity on later calls", () => {
    expect(requests(1, "import")).toContainEqual({ id: '"sdkById"', identity: "(absent)" });
    expect(requests(1, "import")).toContainEqual({ id: '""', identity: { name: '"fwByIdentity"' } });
    expect(requests(3, "move")).toMatchObject([{ sourceType: '"sdk_disk"' }]);
    expect(requests(4, "read").map(({ identity }) => identity)).toContainEqual({ name: '"fw"' });
  });

  it("covers the replacement of what a failed create left", () => {
    expect(result.steps[3].actions.halfMade).toBe("replace");
  });

  it("does what Terraform does", () => {
    expect(result.report).toBe("");
    if (LONG) expect(result.accepted).toEqual(expect.arrayContaining(NEEDED.identity));
  });
});
