import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { drive } from "../../test/fixtures/providers/drive.js";
import { defineProvider, t } from "./index.js";
import { parseDuration } from "./timeouts.js";

const schema = { id: t.string().computed(), wait: t.number().default(0) };
const resource = (definition) =>
  drive(
    defineProvider()
      .resource("x_a", { schema, ...definition })
      .create(),
    "x_a",
  );
async function create({ config, save, signal }) {
  save({ id: "a" });
  await sleep(config.wait, undefined, { signal });
}

test("durations are read as Terraform writes them, and nothing else is", () => {
  fc.assert(
    fc.property(fc.nat(99), fc.nat(99), fc.nat(99), fc.nat(999), (h, m, s, ms) => {
      expect(parseDuration(`${h}h${m}m${s}s${ms}ms`)).toBe(((h * 60 + m) * 60 + s) * 1000 + ms);
    }),
  );
  expect(["1.5m", "", "5", "5 m", "-1s", "1d", "s"].map(parseDuration)).toEqual([
    90_000,
    ...Array(6).fill(undefined),
  ]);
});

test("a timeout aborts the signal, what was saved is kept, and a program can give more time", async () => {
  const { apply, validate } = await resource({ create, timeouts: { create: "1ms" } });
  expect(await apply({ wait: 60_000 })).toMatchObject({
    values: { id: "a" },
    diagnostics: [{ summary: expect.stringContaining("The create timed out after 1ms") }],
  });
  expect((await apply({ wait: 20, timeouts: { create: "9999h" } })).diagnostics).toEqual([]);
  expect(await validate({ timeouts: { create: "soon" } })).toMatchObject([{ path: ["timeouts", "create"] }]);
});

test("a delete takes its timeout from the state, and keeps the state when it passes", async () => {
  const wait = ({ signal }) => sleep(60_000, undefined, { signal });
  const driver = await resource({ create, delete: wait, timeouts: { delete: "1h" } });
  const made = await driver.apply({ timeouts: { delete: "1ms" } });
  expect(await driver.delete(made)).toMatchObject({
    values: made.values,
    diagnostics: [{ severity: "error" }],
  });
});

test("functions never see the block, and a change to it alone calls none and replaces nothing", async () => {
  const spy = vi.fn(create);
  const { apply, plan, upgrade } = await resource({ create: spy, timeouts: { create: "1m" } });
  const made = await apply({});
  const changed = { timeouts: { create: "2m" } };
  expect((await plan(changed, made)).requiresReplace).toEqual([]);
  expect((await apply(changed, made)).values).toEqual({ id: "a", wait: 0, ...changed });
  expect(spy.mock.calls.map(([{ config }]) => config)).toEqual([{ id: null, wait: 0 }]);
  expect((await upgrade(0, '{"id": "a", "timeouts": {"create": "2m", "gone": "1s"}}')).values).toMatchObject(
    changed,
  );
});
