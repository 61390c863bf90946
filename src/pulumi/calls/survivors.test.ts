import { expect, test } from "vitest";
import { modelPulumi } from "../../../soak/upgrades/model-pulumi.js";
import { deployed } from "../../../test/state/story.js";
import { likenessOf, mayBeSame } from "./likeness.js";

const of = (release, id, outputs = {}) => ({ ...likenessOf(id, new Map(Object.entries(outputs))), release });

test.each([
  ["an added part", "logs", "logs,111111111111", {}, true],
  ["a path in place of a name", "web", "projects/p/zones/z/instances/web", {}, true],
  ["another case", "/resourcegroups/A", "/resourceGroups/A", {}, true],
  ["a number in place of the name", "web", "4711", { name: "web" }, true],
  ["another generated ID", "i-1", "v2/i-12", { name: "web" }, false],
  ["nothing like the old one", "2915047311", "web.eu", {}, true],
  ["another hash", "5d41402a", "2cf24dba5fb0a30e", {}, true],
  ["a shared part", "eu/17", "eu/204", {}, false],
])("the next release's ID has %s", (_, before, after, outputs, expected) => {
  expect(mayBeSame(of("1", before), of("2", after, outputs))).toBe(expected);
  expect(mayBeSame(of("1", before), of("1", after, outputs))).toBe(false);
});

test("a forced replacement keeps an object with a fixed name, although its ID changes and its state is refused", async () => {
  const traits = { fixedName: true, since: { changedId: 1, failing: 1 } };
  const story = await deployed(modelPulumi, traits, { p: { size: "s2" } });
  expect(await story.up({ replace: "p" })).toMatchObject({ ok: true, writes: ["create p"] });
});
