import { expect, test } from "vitest";
import { PathSet, unknown } from "../cty/index.js";
import { decide } from "./decide.js";

const paths = (...names) => PathSet.of(names.map((name) => [name]));
const change = (name, more = {}) => ({ path: [name], before: "old", after: "new", ...more });
const [a, b, id] = [change("a"), change("b"), change("id", { after: unknown, computed: "unknown" })];

test.each([
  ["an empty plan", { changes: [] }, "same"],
  ["an empty plan, on state to be saved", { changes: [], stale: true }, "stateOnly"],
  ["a settled resource", { pending: false, changes: [a] }, "update program"],
  ["no explanation", { changes: [a] }, "update upgrade stop"],
  ["an edit", { changes: [a, id], edited: paths("a") }, "update program"],
  ["what follows from an edit", { changes: [a, b], edited: paths("a"), control: paths() }, "update program"],
  [
    "what would happen without it",
    { changes: [a, b], edited: paths("a"), control: paths("b") },
    "update upgrade stop",
  ],
  ["what may happen without it", { changes: [a, b], edited: paths("a") }, "update upgrade stop"],
  [
    "an edit in a set that the upgrade changes too",
    { changes: [change("a", { compound: true })], edited: paths("a"), control: paths("a") },
    "update upgrade stop",
  ],
  ["drift since", { changes: [a], drifted: paths("a") }, "update drift"],
  ["what ignoreChanges hid", { pending: false, changes: [a], masked: paths("a") }, "update upgrade stop"],
  ["a forcing edit", { changes: [a, b], forcing: [["a"], ["b"]], edited: paths("a") }, "replace program"],
  [
    "an edit that forces nothing",
    { changes: [a, b], forcing: [["b"]], edited: paths("a") },
    "replace upgrade stop",
  ],
  [
    "a new forcing attribute",
    { pending: false, changes: [a], forcing: [["a"]], unproven: paths("a") },
    "replace upgrade stop",
  ],
  ["a forcing write-only attribute", { changes: [], forcing: [["a"]] }, "replace upgrade stop"],
  ["an output of another type", { changes: [], unholdable: [a] }, "blocked upgrade stop"],
  ["state that is refused", { obstacle: "blocked" }, "blocked stop"],
  ["a failed call", { obstacle: "failed" }, "undetermined stop"],
  ["an object that is not found", { obstacle: "gone" }, "undetermined stop"],
])("%s", (_, evidence, expected) => {
  const { outcome, cause, stop, key } = decide({ pending: true, ...evidence }, {});
  expect([outcome, cause, stop && "stop"].filter(Boolean).join(" ")).toBe(expected);

  const keys = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"];
  const passes = keys.filter((one) => !decide({ pending: true, ...evidence }, { [one]: true }).stop);
  expect(passes).toEqual(stop ? keys.filter((one) => one === key) : keys);
});
