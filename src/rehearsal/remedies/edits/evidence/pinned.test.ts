import { expect, test } from "vitest";
import { release, t } from "../../../../../test/fixtures/edits.js";
import { fromPlain, toPlain } from "../../../../cty/index.js";
import { ABSENT } from "../../../../shim/index.js";
import { callsByRelease } from "./pinned.js";
import { openRelease } from "./release.js";

const call = (version) => {
  const config = { id: null, first: null, second: null, third: null };
  const state = fromPlain({ ...config, id: "1", tfmux_release: `a/a ${version}, schema version 0` });
  return {
    mode: "resource",
    type: "a_b",
    config: fromPlain(config),
    prior: { ...ABSENT, state },
    result: state,
  };
};

test("each old release gets the instances that it served, with only its own arguments", async () => {
  const releases = Object.entries({ "1.0.0": "first", "2.0.0": "second" }).map(([version, name]) =>
    openRelease(version, () => release({ [name]: t.string() }).create()),
  );
  const pin = {
    address: "example.com/a/a",
    versionsOf: ({ type }) => (type === "a_b" ? ["3.0.0", "2.0.0", "1.0.0"] : ["2.0.0"]),
  };
  const calls = new Map(["1", "2", "3"].map((major) => [`a_b.on${major}`, [call(`${major}.0.0`)]]));
  const shares = await callsByRelease(pin, releases, calls);
  const states = shares.map((share) =>
    Object.fromEntries(
      [...share.calls].map(([address, own]) => [address, own.map(({ prior }) => toPlain(prior.state))]),
    ),
  );
  expect(states).toEqual([
    { "a_b.on1": [{ id: "1", first: null }], "a_b.on3": [] },
    { "a_b.on2": [{ id: "1", second: null }], "a_b.on3": [] },
  ]);
  expect(shares.map(({ serves }) => serves("resource", "a_other"))).toEqual([false, true]);
});
