import { expect, test } from "vitest";
import { hasBaseline } from "./baseline.js";

const step = (from, to) => ({ from, to, deployed: from && { version: from } });
const [earlier, raised, unknown] = [step("1.0.0", "2.0.0"), step("2.0.0", "2.0.0"), step(undefined, "2.0.0")];

test.each([
  ["the lock has the earlier release", [earlier], false, false, true],
  ["the lock is raised already", [raised], false, false, false],
  ["one of two providers is raised already", [earlier, raised], false, false, false],
  ["--since shows that the other provider was not raised", [earlier, raised], true, false, true],
  ["one deployed release is not known", [earlier, unknown], true, false, false],
  ["--since finds only a raised module", [], true, true, true],
])("whether there is a baseline when %s", (_, steps, hasSince, areModulesRaised, expected) => {
  expect(hasBaseline({ steps, areModulesRaised }, hasSince)).toBe(expected);
});
