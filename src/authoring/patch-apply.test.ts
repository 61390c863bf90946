import { expect, test } from "vitest";
import { drive } from "../../test/fixtures/providers/drive.js";
import { defineProvider, patchProvider, t } from "./index.js";

/** A patched provider whose calls go as `outcomes` say, in turn, and succeed after that. */
async function patched(patch, ...outcomes) {
  let calls = 0;
  async function act({ save }) {
    await new Promise((resolve) => setTimeout(resolve));
    const outcome = outcomes[calls++];
    if (outcome === "half") save({ id: "half" });
    if (outcome) throw new Error(`upstream ${outcome}`);
    return { id: "whole" };
  }
  const schema = { id: t.string().computed(), size: t.number() };
  const real = defineProvider().resource("x_a", { schema, create: act, update: act, delete: act }).create();
  const provider = patchProvider("x")
    .resource("x_a", patch)
    .create({ schema: await real.schema(), call: real.call });
  return { ...(await drive(provider, "x_a")), calls: () => calls };
}

const outcome = ({ values, diagnostics }) => [
  values?.id ?? null,
  ...diagnostics.map(({ summary }) => summary),
];
const retry = ({ proceed }) => proceed().catch(proceed);
const boom = () => Promise.reject(new Error("boom"));

test.each([
  ["amends the result", async ({ proceed }) => ({ id: `${(await proceed()).id}!` }), [], ["whole!"], 1],
  ["retries", retry, ["busy"], ["whole"], 2],
  ["cannot retry once an object exists", retry, ["half"], ["half", "upstream half"], 1],
  [
    "cannot create twice",
    ({ proceed }) => Promise.all([proceed(), proceed()]).then(() => {}),
    [],
    ["whole"],
    1,
  ],
  ["throws first", boom, [], [null, "boom"], 0],
  ["throws afterwards", ({ proceed }) => proceed().then(boom), [], ["whole", "boom"], 1],
  ["does not wait", ({ proceed }) => void proceed(), [], ["whole"], 1],
  [
    "drops the error and gives no state",
    ({ proceed }) => proceed().catch(() => {}),
    ["busy"],
    [null, "upstream busy"],
    1,
  ],
  ["adopts an object", ({ proceed }) => proceed().catch(() => ({ id: "found" })), ["exists"], ["found"], 1],
  ["does nothing", () => {}, [], [null, "The patch neither called `proceed` nor returned a state."], 0],
])("a hook around create that %s", async (_, create, outcomes, wanted, count) => {
  const { apply, calls } = await patched({ create }, ...outcomes);
  expect([outcome(await apply({})), calls()]).toEqual([wanted, count]);
});

test("a hook around update sees both sides, and its throw keeps the prior state", async () => {
  const update = ({ prior, config, proceed }) => (config.size < prior.size ? boom() : proceed());
  const { apply } = await patched({ update });
  const made = await apply({ size: 2 });
  expect((await apply({ size: 3 }, made)).values.size).toBe(3);
  expect(await apply({ size: 1 }, made)).toMatchObject({
    values: { size: 2 },
    diagnostics: [{ summary: "boom" }],
  });
});

test.each([
  ["retries", retry, [null]],
  ["lets the error pass", ({ proceed }) => proceed(), ["whole", "upstream busy"]],
  ["catches the error", ({ proceed }) => proceed().catch(() => {}), [null]],
  ["forgets to wait for an error", ({ proceed }) => void proceed(), ["whole", "upstream busy"]],
  ["refuses", boom, ["whole", "boom"]],
])("a hook around delete that %s", async (_, hook, wanted) => {
  const driver = await patched({ delete: hook }, undefined, "busy");
  expect(outcome(await driver.delete(await driver.apply({})))).toEqual(wanted);
});
