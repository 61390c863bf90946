import fc from "fast-check";
import { expect, test } from "vitest";
import { compare } from "./compare.js";
import { readShownPlan } from "./from-terraform.js";
import { hasState } from "./plan.js";
import { ancestorsOf, pathTo } from "./values.js";

const resource = { address: "x_a.a", mode: "managed", type: "x_a", provider_name: "x" };
const STORED = { id: "1", note: "old" };
const step = (actions, after, more = {}) => ({
  ...resource,
  change: { actions, before: STORED, after, ...more },
});
const update = (after, more) => step(["update"], { ...STORED, ...after }, more);
const replace = (after, unknown = {}) =>
  step(["delete", "create"], { note: "old", ...after }, { after_unknown: { id: true, ...unknown } });
const same = step(["no-op"], STORED);
const output = (after) => ({ output_changes: { o: { actions: ["update"], before: "a", after } } });
const gone = { prior_state: {}, resource_drift: [step(["delete"], null)] };
const FAILED = { errors: [{ message: "no", refersTo: [] }] };

/** A plan as the engine would show it, of one resource in the state. */
function plan(change, { errors = [], ...more } = {}) {
  const state = {
    values: { root_module: { child_modules: [{ resources: [{ ...resource, values: STORED }] }] } },
  };
  const json = JSON.stringify({ prior_state: state, resource_changes: change ? [change] : [], ...more });
  return { ...readShownPlan(json.replace(/"BIG(\d+)"/g, "$1")), errors, warnings: [] };
}

test.each([
  ["no change", plan(same), undefined, []],
  ["a move", plan({ ...same, previous_address: "x_a.b" }), undefined, []],
  [
    "an update that only marks a value as sensitive",
    plan(update({}, { before_sensitive: {}, after_sensitive: { note: true } })),
    undefined,
    [],
  ],
  ["an update whose JSON shows no difference", plan(update({})), plan(same), ["update"]],
  ["a change, with no baseline", plan(update({ note: "new" })), undefined, ["update note"]],
  ["a change that is due anyway", plan(update({ note: "new" })), plan(update({ note: "new" })), []],
  [
    "a change that a failed baseline has too",
    plan(update({ note: "new" })),
    plan(update({ note: "new" }), FAILED),
    ["update note"],
  ],
  [
    "another value at the same path",
    plan(update({ note: "NEW" })),
    plan(update({ note: "new" })),
    ["update note"],
  ],
  [
    "one more path",
    plan(update({ note: "new", tier: "gold" })),
    plan(update({ note: "new" })),
    ["update tier"],
  ],
  ["one path less", plan(update({ note: "new" })), plan(update({ note: "new", size: 2 })), ["update size"]],
  [
    "a null that only one release has",
    plan(update({ note: "new", tier: null })),
    plan(update({ note: "new" })),
    [],
  ],
  [
    "a due update that also clears what only the new release reads",
    plan(update({ note: "new", tier: null }, { before: { ...STORED, tier: "gold" } })),
    plan(update({ note: "new" })),
    ["update tier"],
  ],
  [
    "a due update that also writes a value again",
    plan(update({ note: "new", key: "k" })),
    plan(update({ note: "new", key: "k" }, { before: { ...STORED, key: "k" } })),
    ["update key"],
  ],
  [
    "a due update in which an empty text becomes null",
    plan(update({ note: "new", tier: null }, { before: { ...STORED, tier: "" } })),
    plan(update({ note: "new" })),
    [],
  ],
  [
    "an empty list in place of null",
    plan(update({ note: "new", rule: [] })),
    plan(update({ note: "new" })),
    ["update rule"],
  ],
  [
    "unknown in place of a value",
    plan(update({ note: undefined }, { after_unknown: { note: true } })),
    plan(update({ note: "new" })),
    ["update note"],
  ],
  [
    "numbers that round alike",
    plan(update({ n: "BIG9007199254740993" })),
    plan(update({ n: "BIG9007199254740992" })),
    ["update n"],
  ],
  ["another action", plan(replace({ note: "new" })), plan(update({ note: "new" })), ["replace id note"]],
  [
    "a due replacement with one more computed attribute",
    plan(replace({}, { region: true })),
    plan(replace({})),
    [],
  ],
  [
    "a due replacement with one more default",
    plan(replace({ tier: "gold" })),
    plan(replace({})),
    ["replace tier"],
  ],
  ["a due create with other values", plan(step(["create"], { a: 1 })), plan(step(["create"], { a: 2 })), []],
  ["an object that is not found", plan(step(["create"], STORED), gone), plan(same), ["gone id note"]],
  [
    "an object that neither release finds",
    plan(step(["create"], STORED), gone),
    plan(step(["create"], STORED), gone),
    [],
  ],
  ["an action that is not known", plan(step(["merge"], STORED)), plan(same), ["replace"]],
  ["an output", plan(same, output("b")), plan(same), ["output "]],
  ["an output that is due anyway", plan(same, output("b")), plan(same, output("b")), []],
  ["an instance that the proof left out", plan(undefined), plan(undefined), ["unplanned"]],
  ["an error that the baseline has too", plan(same, FAILED), plan(same, FAILED), ["error"]],
])("%s", (_, proof, baseline, expected) => {
  expect(compare(proof, baseline).map(({ cause, paths }) => [cause, ...paths].join(" "))).toEqual(expected);
});

const READ = { ref: "a", ends: [{ host: "h" }] };

/** `x_b.source` is replaced anyway, and was read with these values. The note of `x_a.a` is computed from it. */
function following(action, values, dependsOn = ["x_b.source"]) {
  const source = { ...resource, address: "x_b.source", type: "x_b" };
  const resources = [
    { ...source, values },
    { ...resource, values: STORED, depends_on: dependsOn },
  ];
  const expressions = { note: { references: ["x_b.source"] } };
  const own =
    action === "update"
      ? update({ note: undefined }, { after_unknown: { note: true } })
      : replace({ note: undefined }, { note: true });
  return plan(undefined, {
    prior_state: { values: { root_module: { resources } } },
    configuration: { root_module: { resources: [{ address: "x_a.a", expressions }] } },
    resource_changes: [{ ...replace({}), ...source }, own],
  });
}

test.each([
  ["update", "whose own type moves", false, READ, ["x_a"]],
  ["update", "whose source moves", false, READ, ["x_b"]],
  ["update", "where both are pinned", true, READ, []],
  ["update", "that depends on nothing pending, as with timestamp()", true, READ, ["x_a", "x_b"], []],
  ["replace", "whose source is read alike", true, READ, ["x_a", "x_b"]],
  ["replace", "whose source has a new attribute", true, { ...READ, region: "north" }, ["x_b"]],
  ["replace", "whose source is read differently", false, { ...READ, ref: "A" }, ["x_b"]],
  [
    "replace",
    "whose source has a new nested attribute",
    false,
    { ...READ, ends: [{ host: "h", port: 1 }] },
    ["x_b"],
  ],
])("a due %s with an unknown value, %s: proven is %s", (action, _, isProven, values, moved, dependsOn) => {
  const proof = following(action, values, dependsOn);
  const findings = compare(proof, following(action, READ), ({ type }) => moved.includes(type));
  expect(findings.map(({ address, paths }) => [address, ...paths])).toEqual(
    isProven ? [] : [["x_a.a", "note"]],
  );
});

/** A text is made of an unknown value and the `ref` of `x_b.source`, which has no change of its own. */
function mixing(ref) {
  const source = { ...resource, address: "x_b.source", type: "x_b" };
  const expression = { references: ["x_b.source.ref", "x_b.source"] };
  const resources = [
    { ...source, values: { ref } },
    { ...resource, values: STORED, depends_on: ["x_b.source"] },
  ];
  const unknown = { actions: ["update"], before: "a", after_unknown: true };
  return plan(undefined, {
    prior_state: { values: { root_module: { resources } } },
    configuration: {
      root_module: {
        resources: [{ address: "x_a.a", expressions: { note: expression } }],
        outputs: {
          o: { expression },
          other: { expression: { references: ["x_c.other.id"] } },
          indirect: { expression: { references: ["local.text"] } },
        },
      },
    },
    resource_changes: [
      { ...same, ...source },
      update({ note: undefined }, { after_unknown: { note: true } }),
    ],
    output_changes: { o: unknown, other: unknown, indirect: unknown },
  });
}

test("an unknown value hides no part that the releases read differently", () => {
  const addresses = (ref) => compare(mixing(ref), mixing("a"), () => true).map(({ address }) => address);
  expect([addresses("a"), addresses("A")]).toEqual([[], ["x_a.a", "output.o", "output.indirect"]]);
});

test.each([
  ["x_c", ["x_a.a"]],
  ["x_b", []],
])("a due update that waits for a data source x_c, where %s moves", (moved, expected) => {
  const data = { ...resource, address: "data.x_c.d", mode: "data", type: "x_c" };
  const waiting = plan(undefined, {
    prior_state: {
      values: { root_module: { resources: [{ ...resource, values: STORED, depends_on: [data.address] }] } },
    },
    configuration: {
      root_module: { resources: [{ address: "x_a.a", expressions: { note: { references: [] } } }] },
    },
    resource_changes: [
      { ...data, change: { actions: ["read"] } },
      update({ note: undefined }, { after_unknown: { note: true } }),
    ],
  });
  expect(compare(waiting, waiting, ({ type }) => type === moved).map(({ address }) => address)).toEqual(
    expected,
  );
});

test("a resource that the plan imports is not in the state", () => {
  expect([hasState(plan(same)), hasState(plan(step(["no-op"], STORED, { importing: { id: "1" } })))]).toEqual(
    [true, false],
  );
});

test("a path is taken apart into the paths that it was made from", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.string(), fc.nat())), (steps) => {
      const paths = steps.reduce((all, one) => all.concat(pathTo(all.at(-1), one)), [""]);
      expect(ancestorsOf(paths.at(-1))).toEqual(paths);
    }),
  );
});
