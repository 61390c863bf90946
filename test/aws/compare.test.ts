import { beforeAll, expect, test } from "vitest";
import type { Finding } from "../../src/compare/index.js";
import { tempFolder, tfmux, tools } from "../support/index.js";
// What differs between the two releases' `tofu providers schema -json`.
import expected from "./compare-expected.json" with { type: "json" };
import { startMoto } from "./moto.js";

let findings: Finding[];
let requests: string[];

beforeAll(async () => {
  const releases = [await tools.provider("aws", "5.100.0"), await tools.provider("aws", "6.46.0")];
  const moto = await startMoto();
  try {
    const { result, reads, writes } = await moto.record(() =>
      tfmux(["compare", ...releases, "--json"], { cwd: tempFolder().dir, env: moto.env }),
    );
    findings = JSON.parse(result.stdout).findings;
    requests = [...reads, ...writes, ...moto.strays];
  } finally {
    await moto.close();
  }
});

const found = (changes: Finding["change"][], kind = "resources") =>
  findings.filter((finding) => finding.kind === kind && changes.includes(finding.change));
const placeOf = ({ type, path }: Finding) => [type, ...path].join(".");
const places = (some: Finding[]) => some.map(placeOf).sort();
const inObjectType = (finding: Finding) =>
  expected.objectTypesChanged.some((place) => placeOf(finding).startsWith(`${place}.`));

test("schema versions", () => {
  const versions = found(["version-raised", "version-reset"]).map(({ type, message }) => [
    type,
    message.match(/\d+/g)?.map(Number),
  ]);
  expect(Object.fromEntries(versions)).toEqual(expected.versionsRaised);
});

test("removed types, none of them taken for a rename", () => {
  expect(places(found(["type-removed"]))).toEqual(expected.resourcesRemoved);
  expect(places(found(["type-removed"], "dataSources"))).toEqual(expected.dataSourcesRemoved);
  expect(found(["type-removed"]).filter(({ renamedTo }) => renamedTo)).toEqual([]);
});

test("changes of type and nesting, and which have no version bump", () => {
  const reshaped = found(["retyped", "renested"]).filter((finding) => !inObjectType(finding));
  expect(places(reshaped.filter(({ noVersionBump }) => noVersionBump))).toEqual(
    expected.reshapedWithoutVersionBump,
  );
  expect(places(reshaped.filter(({ noVersionBump }) => !noVersionBump))).toEqual(
    expected.reshapedWithVersionBump,
  );
});

test.each(expected.objectTypesChanged)("the object type of %s", (place) => {
  expect(places(found(["element-added", "retyped", "removed"]))).toContainEqual(
    expect.stringContaining(`${place}.`),
  );
});

test("removed fields, with the old release's deprecation text and likely successors", () => {
  const removed = found(["removed"]);
  expect(places(removed)).toEqual(expected.fieldsRemoved.toSorted());
  const at = (place: string) => removed.find((finding) => placeOf(finding) === place);
  expect(at("aws_eip.vpc")?.deprecation).toBe("vpc is deprecated. Use domain instead.");
  expect(at("aws_batch_job_queue.compute_environments")?.deprecation).toContain("compute_environment_order");
  expect(at("aws_batch_compute_environment.compute_environment_name")?.renamedTo).toBe("name");
});

test("changes to Pulumi names", () => {
  expect(found(["pulumi-renamed"]).map(({ message }) => message)).toContain(
    "in Pulumi, definition (an object) becomes definitions (an array)",
  );
});

test("AWS is asked nothing", () => {
  expect(requests).toEqual([]);
});
