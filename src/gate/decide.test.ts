import { expect, test } from "vitest";
import { TfmuxError } from "../base/index.js";
import { fromPlain, PathSet, unknown } from "../cty/index.js";
import { judge } from "./gather.js";

const paths = (...names) => PathSet.of(names.map((name) => [name]));
const change = (name, more = {}) => ({ path: [name], before: "old", after: "new", ...more });
const later = (name) => change(name, { after: unknown, computed: "unknown" });
const rules = (before, after) => change("rule", { before: fromPlain(before), after: fromPlain(after) });
const [a, b, id] = [change("a"), change("b"), later("id")];
const plan = (changes, ...forcing) => ({ changes, forcing: forcing.map((name) => [name]) });
const NONE = { upgradeReplace: false, upgradeUpdate: false, upgradeOutputs: false };
const notKnown = { notKnown: "It is not there." };
const added = { ...plan([]), newAttributes: paths("a"), newArguments: paths("a") };

function front({ serving = plan([]), earlier = plan([]), outputs = [], sources = [], ...rest }) {
  const answer = (value) => async () => (value instanceof Error ? Promise.reject(value) : value);
  const plain = { newAttributes: paths(), newArguments: paths(), droppedArgument: false };
  return {
    pending: true,
    plan: answer(serving),
    earlierPlan: answer(earlier instanceof Error ? earlier : { ...plain, ...earlier }),
    changedOutputs: answer(outputs),
    changedSources: answer(sources),
    masked: () => [],
    isStale: () => false,
    ...rest,
  };
}

test.each([
  ["an empty plan", { earlier: notKnown }, "same"],
  ["an empty plan, on state to be saved", { isStale: () => true }, "stateOnly"],
  ["a settled resource", { pending: false, serving: plan([a]), outputs: [b] }, "update"],
  ["what only the serving release plans", { serving: plan([a]) }, "update upgradeUpdate"],
  ["what both plan", { serving: plan([a, id]), earlier: plan([a, id]) }, "update"],
  ["one change more", { serving: plan([a, b]), earlier: plan([a]) }, "update upgradeUpdate"],
  [
    "another value",
    { serving: plan([a]), earlier: plan([change("a", { after: "x" })]) },
    "update upgradeUpdate",
  ],
  [
    "a value that is computed anew",
    { serving: plan([a, later("b")]), earlier: plan([a]) },
    "update upgradeUpdate",
  ],
  [
    "a new attribute that is computed anew",
    { serving: plan([a, later("b")]), earlier: { ...plan([a]), newAttributes: paths("b") } },
    "update",
  ],
  ["no earlier release", { serving: plan([a]), earlier: notKnown }, "update upgradeUpdate"],
  [
    "an earlier release that fails",
    { serving: plan([a]), earlier: new TfmuxError("provider", "no") },
    "update upgradeUpdate",
  ],
  ["a new argument", { serving: plan([a, id]), earlier: added }, "update"],
  [
    "a new argument in place of an old one",
    { serving: plan([change("a", { before: null })]), earlier: { ...added, droppedArgument: true } },
    "update upgradeUpdate",
  ],
  [
    "new timeouts beside a dropped argument",
    {
      serving: plan([change("timeouts", { before: null })]),
      earlier: { ...plan([]), newArguments: paths("timeouts"), droppedArgument: true },
    },
    "update",
  ],
  ["a new argument that forces", { serving: plan([a], "a"), earlier: added }, "replace upgradeReplace"],
  ["a forcing edit", { serving: plan([a, b], "a", "b"), earlier: plan([a], "a") }, "replace"],
  [
    "an edit that used to force nothing",
    { serving: plan([a], "a"), earlier: plan([a]) },
    "replace upgradeReplace",
  ],
  [
    "two replacements for different reasons",
    { serving: plan([a, id], "a", "id"), earlier: plan([b, id], "b", "id") },
    "replace upgradeReplace",
  ],
  ["a forcing write-only attribute", { serving: plan([], "a") }, "replace upgradeReplace"],
  ["one that both are forced by", { serving: plan([], "a"), earlier: plan([], "a") }, "replace"],
  [
    "what ignoreChanges hid",
    { pending: false, serving: plan([a]), masked: () => [["a"]] },
    "update upgradeUpdate",
  ],
  [
    "an edit beside a data source that changed",
    { serving: plan([a]), earlier: plan([a]), sources: [{ type: "x_a", attributes: ["url"] }] },
    "update upgradeUpdate",
  ],
  [
    "an edit beside one that may have",
    { serving: plan([a]), earlier: plan([a]), sources: notKnown },
    "update upgradeUpdate",
  ],
  [
    "a settled resource beside a data source that changed",
    { pending: false, serving: plan([a]), sources: [{ type: "x_a", attributes: ["url"] }] },
    "update upgradeUpdate",
  ],
  ["a changed output", { outputs: [a] }, "blocked upgradeOutputs"],
  ["outputs that are not known", { outputs: notKnown }, "blocked upgradeOutputs"],
  [
    "a changed output of an object that goes",
    { serving: plan([a], "a"), earlier: plan([a], "a"), outputs: [b] },
    "replace",
  ],
])("%s", async (_, answers, expected) => {
  const { outcome, stop, key } = await judge(front(answers), NONE);
  expect(stop ? `${outcome} ${key}` : outcome).toBe(expected);
  for (const one of Object.keys(NONE))
    expect((await judge(front(answers), { ...NONE, [one]: true })).stop).toBe(stop && one !== key);
});

const [one, noted, other] = [
  { port: 1, note: "a" },
  { port: 1, note: "b" },
  { port: 2, note: "a" },
];
const on = (rule, mode = "on") => ({ ...rule, mode });

test.each([
  ["in another order", rules([one], [one, other]), rules([one], [other, one]), false],
  ["with a new attribute that stays", rules([on(one)], [on(noted)]), rules([one], [noted]), false],
  [
    "with a new attribute in a new member",
    rules([on(one)], [on(one), on(other)]),
    rules([one], [one, other]),
    false,
  ],
  ["with a new default", rules([one], [on(noted)]), rules([one], [noted]), true],
  [
    "with a new default, beside a new member",
    rules([one], [on(one), on(other)]),
    rules([one], [one, other]),
    true,
  ],
  ["with a changed default", rules([on(one)], [on(noted, "off")]), rules([on(one)], [on(noted)]), true],
  ["with a member that goes", rules([one, other], [noted]), rules([one, other], [noted, other]), true],
])("an edit in a set, %s", async (_, serving, earlier, stops) => {
  expect((await judge(front({ serving: plan([serving]), earlier: plan([earlier]) }), NONE)).stop).toBe(stops);
});

test.each([
  [new TfmuxError("upgrade", "refused"), "blocked", true],
  [new TfmuxError("provider", "throttled"), "failed", true],
  [{ obstacle: "gone", reason: "" }, "gone", false],
])("with no plan (%#), no single key lets a resource through", async (serving, obstacle, stopsAnyway) => {
  for (const key of Object.keys(NONE))
    expect(await judge(front({ serving }), { ...NONE, [key]: true })).toMatchObject({ stop: true, obstacle });
  const all = { upgradeReplace: true, upgradeUpdate: true, upgradeOutputs: true };
  expect((await judge(front({ serving }), all)).stop).toBe(stopsAnyway);
});
