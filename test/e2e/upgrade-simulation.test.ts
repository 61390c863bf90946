/** A seeded slice of `npm run soak -- --upgrades`. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { modelOpenTofu } from "../../soak/upgrades/model-opentofu.js";
import { modelPulumi } from "../../soak/upgrades/model-pulumi.js";
import { modelStatic } from "../../soak/upgrades/model-static.js";
import { MUTANTS, missedBy } from "../../soak/upgrades/mutants.js";
import { realOpenTofu } from "../../soak/upgrades/real-opentofu.js";
import { realPulumi } from "../../soak/upgrades/real-pulumi.js";
import { simulate } from "../../soak/upgrades/simulate.js";
import { LONG } from "../support/long.js";

test.each([
  ["a model of Pulumi", modelPulumi, LONG ? 300 : 30],
  ["a model of Pulumi with a static package", modelStatic, LONG ? 300 : 30],
  ["a model of OpenTofu", modelOpenTofu, LONG ? 300 : 30],
  // test/e2e/gate.test.ts runs both real engines on the same provider.
  ...(LONG
    ? [
        ["Pulumi", realPulumi, 1, 2],
        ["OpenTofu", realOpenTofu, 1, 10],
      ]
    : []),
])("no promise is broken under %s", async (_, kind, sequences, seed = 7) => {
  const [found, seen] = [[], new Set()];
  for await (const one of simulate(kind, { seed, sequences, tally: (what) => seen.add(what) }))
    found.push(one);
  expect(found).toEqual([]);
  expect([...seen]).toEqual(expect.arrayContaining(["stops", "creates", "deletes"]));
});

test("the simulation notices a rule that is taken out, and can still take each one out", async () => {
  expect((await missedBy(MUTANTS[0], 100)).violation).toMatch(/nobody asked for the update/);
  for (const { file, code } of MUTANTS) expect(readFileSync(`src/${file}`, "utf8")).toContain(code);
});
