import { describe, expect, it } from "vitest";
import { NEEDED } from "../../../test/cross/needed.js";
import type { Call } from "../recording/index.js";
import { rulesFor } from "./accepted.js";
import type { CaseStep } from "./case.js";
import { compareCalls } from "./compare.js";

const call = (kind: Call["kind"], request: Call["request"]): Call => ({
  kind,
  type: "x_a",
  version: "1",
  request,
});
const compare = (reference: Call[], actual: Call[], step: CaseStep["do"] = "apply") =>
  compareCalls(
    reference,
    actual,
    rulesFor("pulumi", { step: { do: step } as CaseStep, reference, actual, replacing: [] }),
    new Set(),
  );

const prior = { name: '"a"' };
const plan = call("plan", { prior, proposed: prior });
const remove = (bytes: string) => call("apply", { prior, planned: "null", private: bytes });

describe("comparing calls", () => {
  it("lets a plan be repeated, but not an apply", () => {
    expect(compare([plan], [plan, plan])).toEqual([]);
    expect(compare([remove("1")], [remove("1"), remove("1")])).toMatchObject([{ what: "apply" }]);
  });

  it("reports an apply that only one side made, in any step", () => {
    for (const step of ["apply", "switch", "refresh", "destroy"] as const) {
      expect(compare([], [remove("1")], step)).toMatchObject([{ expected: "(absent)" }]);
      expect(compare([remove("1")], [], step)).toMatchObject([{ actual: "(absent)" }]);
    }
  });

  it("pairs each call with the one that was meant", () => {
    const read = (name: string, size: string) => call("read", { state: { name, size } });
    expect(compare([read("a", "1"), read("b", "2")], [read("b", "3"), read("a", "4")])).toMatchObject([
      { path: "state.size", expected: "1", actual: "4" },
      { path: "state.size", expected: "2", actual: "3" },
    ]);
  });

  it("accepts other private bytes in a delete only as half of a replacement", () => {
    expect(compare([plan, remove("1")], [plan, remove("2")])).toEqual([]);
    expect(compare([remove("1")], [remove("2")])).toMatchObject([{ path: "private" }]);
  });
});

it("accepts no difference that no cross-test needs", () => {
  const scene = { step: { do: "refresh" }, reference: [], actual: [], replacing: [] };
  const names = ["pulumi", "engine"].flatMap((subject) => Object.keys(rulesFor(subject, scene)));
  expect(names.sort()).toEqual(Object.values(NEEDED).flat().sort());
});
