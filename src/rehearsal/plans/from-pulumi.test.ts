import { expect, test } from "vitest";
import { parseState, toProperties } from "../../inventory/index.js";
import { describe } from "../causes.js";
import { compare } from "./compare.js";
import { readPreview } from "./from-pulumi.js";

const urn = (name) => `urn:pulumi:s::p::x:index:A::${name}`;
const provider = { urn: "p", id: "1", type: "pulumi:providers:x", custom: true };
const stored = {
  type: "x:index:A",
  custom: true,
  provider: "p::1",
  inputs: { note: "old" },
  outputs: { note: "old", __tfmux: "a" },
};
const resources = [
  { urn: "s", type: "pulumi:pulumi:Stack", outputs: { o: "a" } },
  provider,
  { ...stored, urn: urn("a") },
];
const stack = parseState(Buffer.from(JSON.stringify({ deployment: { resources } })), "stack");

const step = (op, { name = "a", inputs = {}, outputs = {}, diffs = [] } = {}) => ({
  op,
  urn: urn(name),
  oldUrn: op === "create" ? undefined : urn("a"),
  diffs,
  forcing: [],
  inputs: (old) => new Map([...old, ...toProperties(inputs)]),
  outputs: () => toProperties({ note: "old", __tfmux: "b", ...outputs }),
});

function plan(
  steps,
  { diffed = ["a"], stateOnly = [], outputs = { o: "a" }, mayHide = false, invokes = [] } = {},
) {
  const preview = {
    steps,
    outputs: toProperties(outputs),
    invokes: new Map(invokes),
    diffed: new Set(diffed.map(urn)),
    stateOnly: new Set(stateOnly.map(urn)),
  };
  const typeOf = (kind, type) => ({ kind, type, provider: "x" });
  return { ...readPreview(preview, { stack, mayHide, typeOf, moves: () => true }), errors: [], warnings: [] };
}

const secret = (value) => ({
  "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
  plaintext: JSON.stringify(value),
});
const edit = { inputs: { note: "new" }, outputs: { note: "new" }, diffs: ["note"] };
const hidden = [[step("delete"), step("create", { name: "b" })], { diffed: [] }];

test.each([
  ["no change", plan([step("same")]), undefined, []],
  ["an update of the state alone", plan([step("update")], { stateOnly: ["a"] }), undefined, []],
  ["another plugin's update with no properties", plan([step("update")]), undefined, ["update"]],
  [
    "a replacement that an option makes of that",
    plan([step("replace")], { stateOnly: ["a"] }),
    undefined,
    ["replace"],
  ],
  ["an alias", plan([step("same", { name: "b" })], { diffed: ["b"] }), undefined, []],
  ["an edit that is due anyway", plan([step("update", edit)]), plan([step("update", edit)]), []],
  [
    "the same edit, respelled",
    plan([step("update", { ...edit, outputs: { note: "NEW" } })]),
    plan([step("update", edit)]),
    ["update note note (input)"],
  ],
  [
    "one more property, with no value",
    plan([step("update", { ...edit, diffs: ["note", "tier"] })]),
    plan([step("update", edit)]),
    ["update tier"],
  ],
  ["a create of what the state has", plan([step("create")]), undefined, ["gone"]],
  ["an output", plan([step("same")], { outputs: { o: "b" } }), plan([step("same")]), ["output "]],
  [
    "an output that only becomes secret",
    plan([step("same")], { outputs: { o: secret("a") } }),
    plan([step("same")]),
    ["output (is secret)"],
  ],
  ["a resource that the plugin never diffed", plan([step("same")], { diffed: [] }), undefined, ["unplanned"]],
  ["a resource with no step", plan([]), undefined, ["unplanned"]],
  ["a delete that is due anyway", plan(...hidden), plan(...hidden), []],
  [
    "a delete that an unknown value may cause",
    plan(hidden[0], { ...hidden[1], mayHide: true }),
    plan(...hidden),
    ["unplanned"],
  ],
])("%s", (_, proof, baseline, expected) => {
  expect(compare(proof, baseline).map(({ cause, paths }) => [cause, ...paths].join(" "))).toEqual(expected);
});

test("the report says that an output becomes secret, and shows no value", () => {
  const [finding] = compare(plan([step("same")], { outputs: { o: secret("a") } }), undefined);
  expect(describe({ locate() {} }, { ...finding, unit: {} }).changes).toEqual([
    { attribute: "(is secret)", before: "no", after: "yes", forces: false },
  ]);
});

test("an unknown input of a due replacement may come from an invoke that the releases answer differently", () => {
  const replaced = step("replace", { inputs: { note: "04da6b54-80e4-46f7-96ec-b56ff0331ba9" } });
  const answering = (ref) =>
    plan([replaced], { invokes: [["get", { token: "x:index:get", result: toProperties({ ref }) }]] });
  expect(["a", "A"].map((ref) => compare(answering(ref), answering("a")).map(({ cause }) => cause))).toEqual([
    [],
    ["replace"],
  ]);
});
