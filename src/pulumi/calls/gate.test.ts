import { describe, expect, test } from "vitest";
import { modelPulumi } from "../../../soak/upgrades/model-pulumi.js";
import { deployed, linkTo, QUIET, STOPPED } from "../../../test/state/story.js";

const upgrade = (traits, resources = { p: { zone: "z1", size: "s1" } }, setup = {}) =>
  deployed(modelPulumi, traits, resources, setup);
const drift = (story, fields) =>
  story.engine.remote(({ objects }) => Object.assign(objects["p-1"].fields, fields));

describe("drift from before the upgrade", () => {
  test("is left alone, until a refresh asks for its repair", async () => {
    const story = await upgrade({ since: { harmlessDefault: 1 } });
    drift(story, { size: "s9" });
    expect(await story.up()).toMatchObject(QUIET);
    expect(await story.up()).toMatchObject(QUIET);
    await story.run("refresh");
    expect((await story.up()).writes).toEqual(["update p size"]);
  });

  test("is left alone by an edit of something else", async () => {
    const story = await upgrade({ since: { bump: 1 } });
    drift(story, { size: "s9" });
    story.resources.p.note = "edited";
    const { writes, output } = await story.up();
    expect(writes).toEqual(["update p note"]);
    expect(output).toMatch(/This is a real write, as the program asks.*note: null => "edited"/s);
  });
});

describe.each([
  ["unreadDefault", false, 'guard: null => "on"', "upgradeUpdate", ["update p guard"]],
  ["newDefault", false, 'guard: "off" => "on"', "upgradeUpdate", ["update p guard"]],
  ["changedDefault", false, 'tier: "basic" => "gold"', "upgradeUpdate", ["update p tier"]],
  ["unreadDefault", true, 'guard: null => "on"', "upgradeReplace", ["delete p", "create p"]],
  ["changedSetDefault", false, "* rules", "upgradeReplace", ["delete p", "create p"]],
  ["changedForcingDefault", false, 'class: "a" => "b"', "upgradeReplace", ["delete p", "create p"]],
  ["lossy", false, 'zone: null => "z1"', "upgradeReplace", ["delete p", "create p"]],
])("%s, forcing %s", (change, guardForces, finding, key, allowed) => {
  const start = () =>
    upgrade({ since: { [change]: 1 }, guardForces }, { p: { zone: "z1", size: "s1", rules: "n1" } });

  test("stops with both values, both releases and the key that lets it through", async () => {
    const story = await start();
    const stopped = await story.up();
    expect(stopped).toMatchObject(STOPPED);
    for (const part of ["from acme/sim 1.0.0 to 2.0.0", finding, `sim_a: { ${key}: 2.0.0 }`])
      expect(stopped.output).toContain(part);
    story.settings = [key];
    expect((await story.up()).writes).toEqual(allowed);
    expect(await story.up()).toMatchObject(QUIET);
  });

  test("stays stopped whatever else is run or edited, and can be pinned", async () => {
    const story = await start();
    for (const call of ["plan", "read"]) {
      await story.run("refresh", { failure: { call, name: "p" } });
      expect(await story.up({ failure: { call, name: "p" } })).toMatchObject(STOPPED);
    }
    expect(await story.run("refresh")).toMatchObject(QUIET);
    expect(await story.up({ refresh: true })).toMatchObject(STOPPED);
    story.resources.p.size = "s2";
    expect(await story.up()).toMatchObject(STOPPED);
    story.release = 0;
    expect(await story.up()).toMatchObject({ ok: true, writes: ["update p size"] });
  });
});

test("giving an attribute its present value is a way out", async () => {
  const story = await upgrade({ since: { changedDefault: 1, changedForcingDefault: 1 } });
  Object.assign(story.resources.p, { tier: "basic", class: "a" });
  expect(await story.up()).toMatchObject(QUIET);
});

test("what ignoreChanges hid is stopped once it is lifted, also after a real write", async () => {
  const story = await upgrade({ since: { changedForcingDefault: 1 } });
  const hidden = await upgrade({ since: { changedForcingDefault: 1 } });
  Object.assign(hidden.resources.p, { ignore: "class", size: "s2" });
  expect((await hidden.up()).writes).toEqual(["update p size"]);
  hidden.resources.p.ignore = undefined;
  expect(await hidden.up()).toEqual({
    ...(await story.up()),
    output: expect.stringContaining('class: "a" => "b"'),
  });
});

test("a new default in a set that ignoreChanges hid is not carried along by an edit of that set", async () => {
  const story = await upgrade({ since: { changedSetDefault: 1 } }, { p: { rules: "n1" } });
  story.resources.p.ignore = "rules";
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p = { rules: "n2" };
  expect(await story.up()).toMatchObject(STOPPED);
  story.release = 0;
  expect((await story.up()).writes).toEqual(["update p rules"]);
});

test("a rename that ignoreChanges hid is stopped once it is lifted", async () => {
  const story = await upgrade({ since: { rename: 1 } }, { p: { zone: "z1" } });
  story.resources.p = { region: "z1", ignore: "region" };
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.ignore = undefined;
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining('region: null => "z1"'),
  });
  Object.assign(story, { release: 0, resources: { p: { zone: "z1" } } });
  expect(await story.up()).toMatchObject(QUIET);
  Object.assign(story, { release: 1, settings: ["renamed"], resources: { p: { region: "z1" } } });
  expect(await story.up()).toMatchObject(QUIET);
});

test("a rename that ignoreChanges hid is stopped on the way back to a release that never wrote the state", async () => {
  const story = await upgrade({ since: { rename: 2 } }, { p: { zone: "z1" } });
  Object.assign(story, { release: 2, resources: { p: { region: "z1", ignore: "region" } } });
  expect(await story.up()).toMatchObject(QUIET);
  Object.assign(story, { release: 1, resources: { p: { zone: "z1" } } });
  expect(await story.up()).toMatchObject(STOPPED);
  story.release = 0;
  expect(await story.up()).toMatchObject(QUIET);
});

test.each([false, true])(
  "a failed update (part-way: %s) lifts no stop, and the edit is tried again",
  async (isLate) => {
    const story = await upgrade({ since: { changedDefault: 1 } });
    Object.assign(story.resources.p, { size: "s2", note: "edited" });
    story.settings = ["upgradeUpdate"];
    expect(await story.up({ failure: { call: "apply", name: "p", isLate } })).toMatchObject({ ok: false });
    story.settings = [];
    expect(await story.up({ refresh: true })).toMatchObject(STOPPED);
    story.resources.p.tier = "basic";
    expect(await story.up()).toMatchObject({
      ok: true,
      writes: [isLate ? "update p note" : "update p size note"],
    });
  },
);

test("an update that failed part-way on one release vouches for nothing on the next", async () => {
  const story = await upgrade({ since: { changedDefault: 1 } });
  Object.assign(story, { settings: ["upgradeUpdate"], resources: { p: { zone: "z1", size: "s2" } } });
  await story.up({ failure: { call: "apply", name: "p", isLate: true } });
  expect(await Object.assign(story, { settings: [], release: 2 }).up({ refresh: true })).toMatchObject(
    STOPPED,
  );
});

test.each(["s1", "s2"])("a failed update to size %s does not forget what ignoreChanges hid", async (size) => {
  const story = await upgrade({ since: { changedDefault: 1 } });
  story.resources.p.ignore = "tier";
  await story.up();
  Object.assign(story, { settings: ["upgradeUpdate"], resources: { p: { zone: "z1", size } } });
  await story.up({ failure: { call: "apply", name: "p", isLate: true } });
  expect(await Object.assign(story, { settings: [] }).up()).toMatchObject(STOPPED);
});

test("a renamed value that ignoreChanges hid is no edit, also if the new release reads it differently", async () => {
  const since = { upgradedRename: 1, respelledArgument: 1 };
  const story = await upgrade({ since, skipsZone: false }, { p: { zone: "z1" } });
  story.resources.p = { region: "z1", ignore: "region" };
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.ignore = undefined;
  expect(await story.up()).toMatchObject(STOPPED);
});

test("a rename that ignoreChanges hid stays stopped after a write and a revert", async () => {
  const story = await upgrade({ since: { rename: 1 } }, { p: { zone: "z1" } });
  story.resources.p = { region: "z1", size: "s2", ignore: "region" };
  expect((await story.up()).writes).toEqual(["update p size"]);
  Object.assign(story, { release: 0, resources: { p: { zone: "z1", size: "s2", ignore: "zone" } } });
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.ignore = undefined;
  expect(await story.up()).toMatchObject(STOPPED);
});

test("drift after an update that failed part-way reaches no dependent until a refresh", async () => {
  const story = await upgrade({ since: {} }, { p: { size: "s1" }, q: { note: linkTo("p", "ip") } });
  story.resources.p.size = "s2";
  await story.up({ failure: { call: "apply", name: "p", isLate: true } });
  drift(story, { ip: "10.9.9.9" });
  expect(await story.up()).toMatchObject(QUIET);
  expect((await story.up({ refresh: true })).writes).toEqual(["update q note"]);
});

test("an output that drifted before the upgrade is not held, and its dependent follows", async () => {
  const story = await upgrade({ since: { bump: 1 } }, { p: {}, q: { note: linkTo("p", "ip") } });
  drift(story, { ip: "10.9.9.9" });
  expect(await story.up()).toMatchObject({ ...QUIET, output: expect.not.stringContaining("changes ip") });
  expect((await story.up({ refresh: true })).writes).toEqual(["update q note"]);
});

test("while an upgrade is pending, a refresh repairs drift and makes again what is gone", async () => {
  const story = await upgrade({ since: { bump: 1 } }, { p: { size: "s1" }, q: {} });
  drift(story, { size: "s9" });
  story.engine.remote(({ objects }) => delete objects["q-2"]);
  expect((await story.up({ refresh: true })).writes).toEqual(["update p size", "create q"]);
});

test("an edit does not carry along a computed value that the new release makes anew", async () => {
  const story = await upgrade({ since: { regenerates: 1 } });
  story.resources.p.note = "edited";
  expect(await story.up()).toMatchObject({ ...STOPPED, output: expect.stringContaining("* signature") });
});

test("a forcing input that the new release reads in another spelling is not replaced as drift", async () => {
  const story = await upgrade({ since: { respelledArgument: 1 }, skipsZone: false });
  for (const refresh of [false, true, true]) expect(await story.up({ refresh })).toMatchObject(STOPPED);
});

test("a data source that the new release answers differently replaces nothing, and one that the world changed does", async () => {
  const resources = { p: { link: linkTo("sim_image", "value") } };
  const [respelled, moved] = [
    await upgrade({ since: { respelledSource: 1 } }, resources),
    await upgrade({ since: {} }, resources),
  ];
  expect(await respelled.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringMatching(/results of sim_image \(value\).*sim_image: \{ upgradeOutputs: 2.0.0 \}/s),
  });
  respelled.settings = ["upgradeOutputs"];
  moved.engine.remote((data) => data.image++);
  for (const story of [respelled, moved]) expect((await story.up()).writes).toEqual(["delete p", "create p"]);
});

describe("if the earlier release cannot be had", () => {
  async function stopped() {
    const story = await upgrade({ since: { bump: 1 } }, { p: { size: "s1" } }, { earlier: "missing" });
    story.resources.p.size = "s2";
    expect((await story.run("refresh")).output).toContain("Not refreshed");
    expect(await story.up()).toMatchObject({
      ...STOPPED,
      output: expect.stringMatching(
        /registry cannot be reached.*add acme\/sim 1.0.0 to the manifest.*once without the edit/s,
      ),
    });
    return story;
  }

  test("an edit stops until the manifest has it", async () => {
    const story = await stopped();
    story.setup.earlier = "listed";
    expect((await story.up()).writes).toEqual(["update p size"]);
  });

  test("or until the upgrade has had a run of its own", async () => {
    const story = await stopped();
    story.resources.p.size = "s1";
    expect(await story.up()).toMatchObject(QUIET);
    story.resources.p.size = "s2";
    expect((await story.up()).writes).toEqual(["update p size"]);
  });
});

test("a forcing default that only a read shows does not turn a later edit into a replacement", async () => {
  const story = await upgrade({ since: { harmlessDefault: 1, bump: 1 }, guardForces: true });
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.size = "s2";
  expect((await story.up()).writes).toEqual(["update p size"]);
});

test("an edit of a forcing attribute replaces, beside an upgrade that would too", async () => {
  const story = await upgrade({ since: { changedForcingDefault: 1 } });
  story.resources.p.zone = "z2";
  expect((await story.up()).writes).toEqual(["delete p", "create p"]);
});

test("a rename stops until the manifest names it, and then either spelling changes nothing", async () => {
  const story = await upgrade({ since: { rename: 1 } });
  story.resources.p = { region: "z1", size: "s1" };
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining("renamed: { zone: region }"),
  });
  story.settings = ["renamed"];
  expect(await story.up()).toMatchObject({ ...QUIET, output: expect.not.stringContaining("alone changes") });
  story.resources.p = { zone: "z1", size: "s1" };
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p = { zone: "z1", region: "z2", size: "s1" };
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining("two names of one attribute"),
  });
  story.resources.p = { zone: "z2", size: "s1" };
  expect((await story.up()).writes).toEqual(["delete p", "create p"]);
});

describe.each([
  ["upgradedOutput", "host"],
  ["readOutput", "host"],
  ["changedId", "id"],
  ["droppedOutput", "legacy"],
])("a dependent on %s", (change, output) => {
  const start = () =>
    upgrade({ since: { [change]: 1 } }, { p: {}, q: { type: "sim_b", link: linkTo("p", output) } });

  test("is kept, through a refresh and a real write of its source", async () => {
    const story = await start();
    expect(await story.up()).toMatchObject({
      ...QUIET,
      output: expect.stringMatching(`(changes|has) ${output}`),
    });
    expect(await story.up({ refresh: true })).toMatchObject(QUIET);
    story.resources.p.size = "s2";
    expect((await story.up()).writes).toEqual(["update p size"]);
  });

  test("follows once upgradeOutputs allows it", async () => {
    const story = await start();
    await story.up();
    story.settings = ["upgradeOutputs"];
    const runs = [await story.up(), await story.up({ refresh: true })];
    expect(runs.flatMap(({ writes }) => writes)).toEqual(["delete q", "create q"]);
  });
});

test("an output that comes back with a revert replaces no dependent that saw it as null", async () => {
  const story = await upgrade({ since: { droppedOutput: 1 } }, {});
  story.resources = { p: {}, q: { type: "sim_b", link: linkTo("p", "legacy") } };
  await story.up();
  story.release = 0;
  expect(await story.up()).toMatchObject(QUIET);
});

test("an object that the new release cannot find is neither forgotten nor made again", async () => {
  const story = await upgrade({ since: { cannotFind: 1 } });
  expect(await story.run("refresh")).toMatchObject(QUIET);
  for (const run of ["up", "destroy"])
    expect(await story.run(run)).toMatchObject({
      ...STOPPED,
      output: expect.stringContaining("cannot find"),
    });
  story.release = 0;
  expect((await story.run("destroy")).writes).toEqual(["delete p"]);
});

describe("going back", () => {
  test("works for an instance that was saved before another was stopped", async () => {
    const story = await upgrade({ since: { lossy: 1 } }, { p: { zone: "z2" }, q: { zone: "z1" } });
    expect(await story.up()).toMatchObject({
      ...STOPPED,
      output: expect.stringContaining("p: Only the state"),
    });
    story.release = 0;
    expect(await story.up()).toMatchObject(QUIET);
  });

  test("works after a targeted run, a refresh and a second upgrade", async () => {
    const story = await upgrade({ since: { bump: 1, changedId: 2 } }, { p: {}, q: {} });
    await story.up({ target: "p" });
    await story.run("refresh");
    for (const release of [2, 1, 0]) {
      story.release = release;
      expect(await story.up({ refresh: true })).toMatchObject(QUIET);
    }
  });

  test("is refused after a real write, of which the preview warned", async () => {
    const story = await upgrade({ since: { bump: 1 } });
    await story.up();
    story.resources.p.size = "s2";
    expect((await story.run("preview")).output).toContain("This step is one way");
    await story.up();
    story.release = 0;
    expect(await story.up()).toMatchObject({
      ...STOPPED,
      output: expect.stringContaining("schema version 1"),
    });
  });
});

describe("a forced replacement of an object with a fixed name", () => {
  test("leaves the object", async () => {
    const story = await upgrade({ since: { changedForcingDefault: 1 }, fixedName: true });
    expect(await story.up({ replace: "p" })).toMatchObject({ ok: true, writes: ["create p"] });
    expect(Object.keys(story.objects())).toEqual(["p"]);
  });

  test("needs no upgrade of the state that it leaves behind", async () => {
    const story = await upgrade({ since: { failing: 1 }, fixedName: true }, { p: { size: "s2" } });
    expect(await story.up({ replace: "p" })).toMatchObject({ ok: true, writes: ["create p"] });
  });

  test("leaves it when the delete is left over to a run that replaces it again", async () => {
    const story = await upgrade({ since: { changedDefault: 1 }, fixedName: true }, { p: {}, q: {} });
    expect(await story.up({ replace: "p" })).toMatchObject({ ok: false, writes: ["create p"] });
    story.settings = ["upgradeUpdate"];
    story.resources.p.zone = "z2";
    expect(await story.up()).toMatchObject({ ok: true });
    expect(story.objects().p.fields.zone).toBe("z2");
  });
});
