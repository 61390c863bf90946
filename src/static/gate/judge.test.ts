/** Orders of commands in which an upgrade's change could slip past the gate, on the model of the engine. */
import { expect, test } from "vitest";
import { modelStatic } from "../../../soak/upgrades/model-static.js";
import { deployed, linkTo, QUIET, STOPPED } from "../../../test/state/story.js";

const stopped = (pattern) => ({ ...STOPPED, output: expect.stringMatching(pattern) });
const SET_DEFAULT = { since: { changedSetDefault: 1 }, modeUpdates: true };

test("an edit in a set passes, unless the new release fills another default into that set", async () => {
  const [plain, changed] = [
    await deployed(modelStatic, { since: { bump: 1 } }, { p: { rules: "n1" } }),
    await deployed(modelStatic, SET_DEFAULT, { p: { rules: "n1" } }),
  ];
  for (const story of [plain, changed]) story.resources.p.rules = "n2";
  expect((await plain.up()).writes).toEqual(["update p rules"]);
  expect(await changed.up()).toMatchObject(stopped(/would update.*\* rules/s));
  changed.release = 0;
  expect((await changed.up()).writes).toEqual(["update p rules"]);
});

test.each([
  ["update", true],
  ["replace", false],
])("an edit of a set that was ignored does not carry the upgrade's %s along", async (step, modeUpdates) => {
  const story = await deployed(
    modelStatic,
    { ...SET_DEFAULT, modeUpdates },
    { p: { rules: "n1", ignore: "rules" } },
  );
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p = { rules: "n2" };
  expect(await story.up()).toMatchObject(stopped(`would ${step}`));
});

test("an argument that was renamed while it was ignored stops once it is no longer ignored", async () => {
  const story = await deployed(modelStatic, { since: { rename: 1 } }, { p: { zone: "z1" } });
  story.resources.p = { region: "z1", ignore: "region" };
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.ignore = undefined;
  expect(await story.up()).toMatchObject(stopped("would replace"));
});

test("a change that shows only after a refresh stops at once, and again after its outputs were accepted", async () => {
  const traits = { since: { upgradedRename: 1, respelledArgument: 1 }, skipsZone: false };
  const story = await deployed(modelStatic, traits, { p: { zone: "z1" } });
  story.resources.p = { region: "z1" };
  expect(await story.up()).toMatchObject(stopped(/changes outputs.*\* region/s));
  story.settings = ["upgradeOutputs"];
  expect(await story.up()).toMatchObject(QUIET);
  expect(await story.up({ refresh: true })).toMatchObject(stopped("from sim 1.0.0 to 2.0.0 would replace"));
  story.resources.p.region = "Z1";
  expect(await story.up()).toMatchObject(QUIET);
});

test("an update that was allowed and failed stops again when the permission is withdrawn", async () => {
  const story = await deployed(modelStatic, { since: { unreadDefault: 1 } }, { p: {} });
  story.settings = ["upgradeUpdate"];
  expect(await story.up({ failure: { call: "apply", name: "p" } })).toMatchObject({ ok: false });
  story.settings = [];
  expect(await story.up()).toMatchObject(stopped(/\* guard/));
  story.settings = ["upgradeUpdate"];
  expect((await story.up()).writes).toEqual(["update p guard"]);
});

test("a data source that is pinned does not stop an edit of its dependent", async () => {
  const resources = { q: { type: "sim_b", link: linkTo("sim_image", "value") } };
  const story = await deployed(modelStatic, { since: { respelledSource: 1 } }, resources);
  Object.assign(story, { release: 0, pinned: 1 });
  for (const size of ["s1", "s2"]) {
    story.resources.q.size = size;
    expect((await story.up()).writes).toEqual(["update q size"]);
  }
});

test("a resource that cannot be read stops, until all that the upgrade does is accepted", async () => {
  const story = await deployed(modelStatic, { since: { bump: 1 } }, { p: {} });
  const failure = { call: "read", name: "p" };
  story.settings = ["upgradeOutputs"];
  expect(await story.up({ failure })).toMatchObject(
    stopped(/throttled.*upgradeReplace: 2.0.0, upgradeUpdate: 2.0.0, upgradeOutputs: 2.0.0/s),
  );
  story.settings = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"];
  expect(await story.up({ failure })).toMatchObject(QUIET);
});
