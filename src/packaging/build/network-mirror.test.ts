import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../../test/support/index.js";
import { addToNetworkMirror } from "./network-mirror.js";

test("builds that add to one site at once are all listed, and leave only their files", async () => {
  const site = tempFolder();
  const files = new Map([["terraform-provider-x", { content: "x" }]]);
  const builds = ["1.0.0", "2.0.0"].flatMap((version) =>
    ["linux_amd64", "linux_arm64"].map((platform) => ({ version, platform })),
  );
  await Promise.all(builds.map((build) => addToNetworkMirror(site.path("x"), build, files, () => {})));
  const keys = (file, key) => Object.keys(JSON.parse(site.read(`x/${file}`))[key]);
  expect(keys("index.json", "versions")).toEqual(["1.0.0", "2.0.0"]);
  for (const file of ["1.0.0.json", "2.0.0.json"])
    expect(keys(file, "archives")).toEqual(["linux_amd64", "linux_arm64"]);
  expect(readdirSync(site.path("x"))).toHaveLength(7);
});
