import { describe, expect, test } from "vitest";
import { modelOpenTofu } from "../../soak/upgrades/model-opentofu.js";
import { deployed, linkTo, QUIET, STOPPED } from "../../test/state/story.js";
import { privateTexts } from "../shim/index.js";
import { takeStamp, withStamp } from "./stamp.js";

const P = { zone: "z1", size: "s1", rules: "n1" };
const REPLACED = { ok: true, writes: ["delete p", "create p"] };
const upgrade = (traits, resources = { p: P }, setup = {}) =>
  deployed(modelOpenTofu, traits, resources, setup);
const drift = (story, fields) =>
  story.engine.remote(({ objects }) => Object.assign(objects["p-1"].fields, fields));
const stoppedWith = (text) => ({ ...STOPPED, output: expect.stringMatching(text) });

describe.each([
  ["through tfmux", {}],
  ["by the plain provider", { startsPlain: true, adoptedFrom: "1.0.0" }],
  ["by the plain provider, which the manifest does not name", { startsPlain: true }],
])("state that was written %s", (_, setup) => {
  test.each([
    [{ newDefault: 1 }, "upgradeUpdate", ["update p guard"]],
    [{ changedForcingDefault: 1, bump: 1 }, "upgradeReplace", REPLACED.writes],
    [{ changedSetDefault: 1 }, "upgradeReplace", REPLACED.writes],
  ])("under %j stays stopped whatever is run, until it is allowed", async (since, key, writes) => {
    const story = await upgrade({ since, sdk: "legacy" }, { p: P }, setup);
    expect(await story.up()).toMatchObject(stoppedWith(`sim_a: { ${key}: 2.0.0 }`));
    for (const run of ["import", "refresh"]) {
      await story.run(run);
      for (const refresh of [false, true])
        expect(await story.up({ refresh, target: "p" })).toMatchObject(STOPPED);
    }
    // With no release to ask, what the first read fills in may be a changed output too.
    story.settings = setup.startsPlain && !setup.adoptedFrom ? [key, "upgradeOutputs"] : [key];
    expect(await story.up()).toMatchObject({ ok: true, writes });
    story.settings = [];
    expect(await story.up()).toMatchObject(QUIET);
  });

  test("does not take a forcing argument that is read in another case for an edit", async () => {
    const story = await upgrade({ since: { respelledArgument: 1 }, skipsZone: false }, { p: P }, setup);
    for (const run of ["up", "refresh", "up"]) expect((await story.run(run)).writes).toEqual([]);
    expect(await story.up()).toMatchObject(STOPPED);
  });
});

test("a stop shows a default's values, and none that the configuration gave", async () => {
  const story = await upgrade({ since: { changedForcingDefault: 1, lossy: 1 } });
  const { output } = await story.up();
  expect(output).toContain('class: "a" => "b"');
  expect(output).not.toContain("z1");
});

test.each([
  [
    "gives the attribute its present value",
    (story) => Object.assign(story.resources.p, { class: "a" }) && story.up(),
    QUIET,
  ],
  ["pins the type", (story) => Object.assign(story, { release: 0 }).up(), QUIET],
  ["taints it", (story) => story.up({ replace: "p" }), REPLACED],
  ["destroys it", (story) => story.run("destroy", { refresh: false }), { ok: true, writes: ["delete p"] }],
])("the user follows the advice, and %s", async (_, follow, expected) => {
  const story = await upgrade({ since: { changedForcingDefault: 1 } });
  expect(await story.up()).toMatchObject(STOPPED);
  expect(await follow(story)).toMatchObject(expected);
});

describe("while an upgrade is pending", () => {
  test.each([
    ["an edit", { size: "s2" }, ["update p size"]],
    ["an edit in a set", { rules: "n2" }, ["update p rules"]],
    ["a removed argument", { size: undefined }, ["update p size"]],
    ["a forcing edit", { zone: "z2" }, REPLACED.writes],
  ])("%s passes, also after a refresh or an import", async (_, edit, writes) => {
    for (const first of ["preview", "refresh", "import"]) {
      const story = await upgrade({ since: { harmlessDefault: 1, bump: 1 } });
      await story.run(first);
      Object.assign(story.resources.p, edit);
      expect(await story.up()).toMatchObject({ ok: true, writes });
    }
  });

  test("drift is repaired, a dependent follows it, and what is gone is made again", async () => {
    const story = await upgrade({ since: { bump: 1 } }, { p: P, q: { note: linkTo("p", "ip") }, r: {} });
    drift(story, { size: "s9", ip: "10.9.9.9" });
    story.engine.remote(({ objects }) => delete objects["r-3"]);
    expect((await story.up()).writes).toEqual(["update p size", "update q note", "create r"]);
  });

  test.each([
    [{ changedSetDefault: 1 }, { rules: "n2" }],
    [{ changedDefault: 1 }, { size: "s2" }],
    [{ regenerates: 1 }, { note: "edited" }],
  ])("%j is not carried along by the edit %j", async (since, edit) => {
    const story = await upgrade({ since });
    Object.assign(story.resources.p, edit);
    expect(await story.up()).toMatchObject(STOPPED);
  });

  test("a failed update lifts no stop", async () => {
    const story = await upgrade({ since: { changedDefault: 1 } });
    Object.assign(story, { settings: ["upgradeUpdate"], resources: { p: { ...P, size: "s2" } } });
    await story.up({ failure: { call: "apply", name: "p", isLate: true } });
    story.settings = [];
    expect(await story.up()).toMatchObject(STOPPED);
  });
});

describe.each(["readOutput", "upgradedOutput"])("%s", (change) => {
  const start = () =>
    upgrade({ since: { [change]: 1 } }, { p: {}, q: { type: "sim_b", link: linkTo("p", "host") } });

  test("stops before a dependent or a refresh can see it, until it is allowed", async () => {
    const story = await start();
    for (const run of ["up", "refresh"])
      expect(await story.run(run)).toMatchObject(
        stoppedWith(/host: "Host-p-1" => "host-p-1".*upgradeOutputs/s),
      );
    await story.run("import");
    expect((await story.up({ refresh: false })).writes).toEqual([]);
    story.settings = ["upgradeOutputs"];
    expect((await story.up()).writes).toEqual(["delete q", "create q"]);
    story.settings = [];
    for (const release of [1, 2]) expect(await Object.assign(story, { release }).up()).toMatchObject(QUIET);
  });
});

test("a data source that the new release answers differently replaces nothing", async () => {
  const story = await upgrade(
    { since: { respelledSource: 1 } },
    { p: { link: linkTo("sim_image", "value") } },
  );
  expect(await story.up()).toMatchObject(stoppedWith("results of sim_image"));
});

test("an argument that only a listed earlier release has does not turn null for its dependent", async () => {
  const resources = { p: { zone: "z1" }, q: { type: "sim_b", link: linkTo("p", "zone") } };
  const story = await upgrade({ since: { upgradedRename: 1 } }, resources, { earlier: "listed" });
  story.resources.p = { region: "z1" };
  for (const first of ["preview", "refresh"]) {
    await story.run(first);
    expect(await story.up()).toMatchObject(
      stoppedWith(/changes outputs.*would read null.*renamed: { zone: NEW_NAME }/s),
    );
  }
  story.settings = ["renamed"];
  expect(await story.up()).toMatchObject(QUIET);
});

describe("under ignore_changes", () => {
  test("a new forcing default of the legacy SDK plans empty, and stops once the option is lifted", async () => {
    const story = await upgrade({ since: { unreadDefault: 1 }, guardForces: true, sdk: "legacy" });
    story.resources.p.ignore = "all";
    expect(await story.up()).toMatchObject(QUIET);
    story.resources.p.ignore = undefined;
    expect(await story.up()).toMatchObject(stoppedWith("would replace"));
  });

  test("a value that the upgrader loses stops when the option is lifted, also after a real update", async () => {
    const story = await upgrade({ since: { lossy: 1 } });
    Object.assign(story.resources.p, { ignore: "zone", size: "s2" });
    expect(await story.up()).toMatchObject(stoppedWith("changes outputs"));
    story.settings = ["upgradeOutputs"];
    expect((await story.up()).writes).toEqual(["update p size"]);
    story.resources.p.ignore = undefined;
    expect(await story.up()).toMatchObject(stoppedWith("would replace"));
  });
});

describe.each([{}, { earlier: "listed" }])("a rename, with %j,", (setup) => {
  async function refreshed() {
    const story = await upgrade(
      { since: { rename: 1, changedForcingDefault: 2 } },
      { p: { zone: "z1" } },
      setup,
    );
    story.resources.p = { region: "z1" };
    expect(await story.up()).toMatchObject(stoppedWith("renamed: { zone: region }"));
    await story.run("refresh");
    return story;
  }

  test("can still be declared after a refresh, and is itself no edit", async () => {
    const story = await refreshed();
    story.settings = ["renamed"];
    expect(await story.up()).toMatchObject(QUIET);
    story.release = 2;
    expect(await story.up()).toMatchObject(STOPPED);
  });

  test("can be reverted after a refresh", async () => {
    const story = await refreshed();
    expect(await Object.assign(story, { release: 0, resources: { p: { zone: "z1" } } }).up()).toMatchObject(
      QUIET,
    );
  });
});

describe("a value that an import dropped", () => {
  async function imported(changes, setup) {
    const story = await upgrade({ since: { rename: 1 } }, { p: { zone: "z1" } }, setup);
    await story.run("import");
    return Object.assign(story, changes);
  }

  test.each([
    ["once its rename is declared", { settings: ["renamed"], resources: { p: { region: "z1" } } }],
    ["under its old name", { settings: ["renamed"] }],
    ["after a revert", { release: 0 }],
  ])("is put back into the state %s", async (_, changes) => {
    const story = await imported(changes);
    expect(await story.up()).toMatchObject({ ...QUIET, output: expect.stringContaining("is put back") });
    expect(await story.up()).toEqual({ ...QUIET, output: "" });
    // While the manifest has both releases, it is not dropped at all.
    expect(await (await imported(changes, { earlier: "listed" })).up()).toEqual({ ...QUIET, output: "" });
  });

  test.each([{}, { adoptedFrom: "1.0.0" }])(
    "is put back after a revert and a second import, with %j",
    async (setup) => {
      // The other type stays on the new release, so the manifest has both.
      const story = await imported({ release: 0, pinned: 1 }, setup);
      await story.run("import");
      expect(await story.up()).toMatchObject({ ...QUIET, output: expect.stringContaining("is put back") });
    },
  );

  test("is not taken to be another value that the configuration now gives", async () => {
    const story = await imported({ settings: ["renamed"], resources: { p: { region: "z2" } } });
    expect(await story.up()).toMatchObject(stoppedWith("without a read"));
  });
});

test("a value that the upgrader loses under -refresh=false is put back, in the plan and again in its apply", async () => {
  const story = await upgrade({ since: { lossy: 1 }, sdk: "legacy" });
  expect(await story.up({ refresh: false })).toMatchObject(QUIET);
  expect(await story.up()).toEqual({ ...QUIET, output: "" });
});

describe("an attribute that the engine removed while a release without it served the type", () => {
  async function stripped(resources) {
    const story = await upgrade({ since: { unreadDefault: 1 }, guardForces: true }, {});
    await Object.assign(story, { resources }).up();
    expect(await Object.assign(story, { release: 0, resources: { p: {} } }).up()).toMatchObject(QUIET);
    return Object.assign(story, { resources });
  }

  test.each([1, 2])("replaces nothing on release %i, which has it again", async (release) => {
    const story = Object.assign(await stripped({ p: {} }), { release });
    for (const first of ["preview", "refresh"]) {
      await story.run(first);
      expect(await story.up()).toMatchObject(stoppedWith("the engine removed the attribute"));
    }
  });

  test("is put back after a revert, if the configuration gives it", async () => {
    const story = Object.assign(await stripped({ p: { guard: "off" } }), { release: 1 });
    expect(await story.up()).toMatchObject({ ...QUIET, output: expect.stringContaining("is put back") });
    expect(await story.up()).toEqual({ ...QUIET, output: "" });
  });
});

describe.each([{}, { earlier: "listed" }, { earlier: "missing" }])(
  "after an import, the plain provider's state with %j",
  (setup) => {
    const adopted = { ...setup, startsPlain: true, adoptedFrom: "1.0.0" };

    test("is not replaced for a dropped value when the upgrade is reverted", async () => {
      const story = await upgrade({ since: { rename: 1 } }, { p: { zone: "z1" } }, adopted);
      await story.run("import");
      story.release = 0;
      // While both releases are listed, the state has a place for the value.
      const expected = setup.earlier === "listed" ? QUIET : stoppedWith("the engine removed the attribute");
      for (const run of ["preview", "refresh"]) {
        await story.run(run);
        expect(await story.up()).toMatchObject(expected);
      }
    });

    test("passes no output that the upgrader changed to a dependent", async () => {
      const resources = { p: {}, q: { type: "sim_b", link: linkTo("p", "host") } };
      const story = await upgrade({ since: { upgradedOutput: 1, changedId: 1 } }, resources, adopted);
      await story.run("import");
      expect(await story.up()).toMatchObject(STOPPED);
    });
  },
);

test("an object that only the new release misses is named, and is not forgotten", async () => {
  const story = await upgrade({ since: { cannotFind: 1 } });
  const result = await story.run("refresh");
  expect(result).toMatchObject(stoppedWith(/ID is "p-1". The earlier release does find it/));
  expect(result.output).not.toContain("state rm");
  expect(await story.run("destroy", { refresh: false })).toMatchObject(STOPPED);
});

test("with no earlier release to ask, an object that is gone stops, and the advice makes it again", async () => {
  const story = await upgrade({ since: {} }, { p: P }, { earlier: "missing" });
  story.engine.remote((data) => Object.assign(data, { objects: {} }));
  expect(await story.up()).toMatchObject(
    stoppedWith("upgradeReplace: 2.0.0, upgradeUpdate: 2.0.0, upgradeOutputs: 2.0.0"),
  );
  story.settings = ["upgradeReplace", "upgradeUpdate", "upgradeOutputs"];
  expect((await story.up()).writes).toEqual(["create p"]);
});

test("on the plain provider's state, an edit stops until the manifest says which release wrote it", async () => {
  const story = await upgrade({ since: {} }, { p: P }, { startsPlain: true });
  story.release = 0;
  expect(await story.up()).toMatchObject(QUIET);
  story.resources.p.size = "s2";
  expect(await story.up()).toMatchObject(stoppedWith("`adoptedFrom: 1.0.0` if there was no upgrade"));
  story.setup.adoptedFrom = "1.0.0";
  expect((await story.up()).writes).toEqual(["update p size"]);
});

test("a stamp is not believed once the plain provider has changed the state", async () => {
  const story = await upgrade({ since: { changedDefault: 1 } });
  expect((await story.up({ isPlain: true })).writes).toEqual(["update p tier"]);
  story.release = 0;
  expect(await story.up()).toMatchObject(STOPPED);
});

test("a provider that does not read its private bytes as JSON gets no stamp, so the plain one can take over", async () => {
  const story = await upgrade({ since: {}, sdk: "raw" }, { p: P }, { adoptedFrom: "1.0.0" });
  story.resources.p.size = "s2";
  expect((await story.up()).writes).toEqual(["update p size"]);
  expect(await story.up()).toMatchObject(QUIET);
  expect(await story.up({ isPlain: true })).toMatchObject(QUIET);
});

test("the apply of a type with no stamp says when `adoptedFrom` is missing or out of date", async () => {
  const story = await upgrade({ since: {}, sdk: "raw" }, {});
  story.resources.p = { size: "s1" };
  expect((await story.up()).output).toContain("set `adoptedFrom: 2.0.0`");
  for (const [adoptedFrom, size, isWarned] of [
    ["1.0.0", "s2", true],
    ["2.0.0", "s3", false],
  ]) {
    story.setup.adoptedFrom = adoptedFrom;
    story.resources.p.size = size;
    const { writes, output } = await story.up();
    expect([writes, output.includes("adoptedFrom")]).toEqual([["update p size"], isWarned]);
  }
});

test.each(["framework", "raw"])(
  "an old `adoptedFrom` lets no later upgrade of a %s type through",
  async (sdk) => {
    const since = { changedDefault: 1, changedForcingDefault: 2 };
    const story = await upgrade({ since, sdk }, { p: P }, { startsPlain: true, adoptedFrom: "1.0.0" });
    story.settings = ["upgradeUpdate"];
    expect((await story.up()).writes).toEqual(["update p tier"]);
    Object.assign(story, { settings: [], release: 2 });
    expect(await story.up()).toMatchObject(stoppedWith(/would replace.*\* class: /s));
  },
);

describe("a stamp", () => {
  const stamp = {
    by: { release: { address: "a/b/c", version: "1", fingerprint: "f" }, type: "t", version: 1 },
    arguments: new Map([["a", 5]]),
    sources: "a/b/d 2 2 0123abcd",
    digest: 4e9,
    upgrade: {
      fingerprint: "g",
      version: 2,
      kept: new Map([["a", "é"]]),
      isExact: true,
      stripped: ["c"],
      isRead: false,
      changed: ["a"],
      accepted: new Map([["b", 7]]),
    },
  };

  test.each(["", "null", "{}", '{"schema_version":"1"}', '{"a":{"b":"\xff"},"c":1}'])(
    "leaves %j as JSON, and comes off exactly",
    (text) => {
      const own = Buffer.from(text, "latin1");
      const stamped = withStamp(own, stamp);
      expect(JSON.parse(Buffer.from(stamped).toString())).toHaveProperty("tfmux");
      expect(takeStamp(stamped)).toEqual({ own, stamp });
    },
  );

  test("does not make the names in it pass for secrets", () => {
    const named = {
      ...stamp,
      by: { ...stamp.by, release: { ...stamp.by.release, address: "example.com/acme/x" } },
      arguments: new Map([["byte_length", 5]]),
    };
    const texts = privateTexts(withStamp(new Uint8Array(), named));
    expect(texts.filter((text) => ["example.com/acme/x", "byte_length"].includes(text))).toEqual([]);
  });

  test("is not put into other bytes", () => {
    const own = Uint8Array.of(1, 2, 3);
    expect(takeStamp(withStamp(own, stamp))).toEqual({ own, stamp: undefined });
  });

  test("that cannot be read vouches for nothing", () => {
    expect(takeStamp(Buffer.from('{"tfmux":"AAAA"}')).stamp.by).toBeUndefined();
  });
});
