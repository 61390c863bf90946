import { describe, expect, test } from "vitest";
import { modelOpenTofu } from "../../soak/upgrades/model-opentofu.js";
import { modelPulumi } from "../../soak/upgrades/model-pulumi.js";
import { modelStatic } from "../../soak/upgrades/model-static.js";
import { block, fakeTarget, release } from "../../test/state/fakes.js";
import { deployed, linkTo, QUIET, STOPPED } from "../../test/state/story.js";
import { TfmuxError } from "../base/index.js";
import { fromPlain, stringType } from "../cty/index.js";
import { createMuxer } from "../muxer/index.js";
import { emptyBlock, KINDS } from "../schema/index.js";
import { createSources } from "./sources.js";

test("an object that the program looks up counts where two releases differ, and not where it moves by itself", async () => {
  let clock = 0;
  const object = (url) => ({ state: fromPlain({ url, seen: String(++clock) }), identity: null });
  const finding = (url) =>
    fakeTarget(block({ url: stringType, seen: stringType }), {
      calls: { import: () => ({ imported: [{ ...object(url), type: "x_thing" }] }), read: () => object(url) },
    });
  for (const [earlierUrl, expected] of [
    ["http://a", []],
    ["HTTP://a", [{ type: "x_thing", attributes: ["url"], isLookup: true }]],
  ]) {
    const serving = finding("http://a");
    const sources = createSources({ earlier: async () => finding(earlierUrl) });
    sources.noteLookup(serving, "a", object("http://a").state);
    expect(await sources.changed(serving, { release: release("1.0.0") })).toMatchObject(expected);
  }
});

/** A provider with one type of one kind. As a data source, it answers with its own major version. */
function member(name, version, kind, layers = {}) {
  const types = new Map([[`${name}_thing`, { version: 0, block: block({ url: stringType }) }]]);
  const catalogs = Object.fromEntries(KINDS.map((one) => [one, one === kind ? types : new Map()]));
  return {
    key: name,
    configKey: name,
    layers,
    release: { address: `example.com/acme/${name}`, version, fingerprint: version },
    schema: {
      ...catalogs,
      identities: new Map(),
      provider: { version: 0, block: emptyBlock },
      capabilities: {},
    },
    provider: { call: async () => ({ state: fromPlain({ url: version[0] }), diagnostics: [] }) },
  };
}

/** A run that has read the data source of one provider, and is about to change a resource of another. */
function runWith(version, layers) {
  const opened = [];
  const muxer = createMuxer({
    members: [member("data", version, "dataSources", layers), member("other", "9.0.0", "resources")],
    async openRelease(earlier) {
      opened.push(earlier.version);
      if (earlier.version === "0.1.0") throw new TfmuxError("install", "It was withdrawn.");
      return member("data", earlier.version, "dataSources");
    },
  });
  const [sources, resource] = [
    createSources(muxer, ["dataSources"]),
    muxer.target("resources", "other_thing"),
  ];
  sources.note(
    muxer.target("dataSources", "data_thing"),
    fromPlain({ url: null }),
    fromPlain({ url: version[0] }),
  );
  return {
    opened,
    routing: sources.routing(resource),
    changedSince: (routing) => sources.changed(resource, { release: resource.owner.release, routing }),
  };
}

test.each([
  ["2.0.0", [], []],
  ["2.1.0", [], ["2.1.0"]],
  [
    "1.0.0",
    [{ type: "data_thing", attributes: ["url"], upgrade: { from: { version: "1.0.0" } } }],
    ["1.0.0"],
  ],
  ["0.1.0", [{ type: "data_thing", doubt: expect.stringContaining("It was withdrawn.") }], ["0.1.0"]],
])(
  "another provider's data source that was on %s is compared only if it has moved",
  async (before, found, opened) => {
    const run = runWith("2.0.0");
    expect([await run.changedSince(runWith(before).routing), run.opened]).toMatchObject([found, opened]);
  },
);

test("a resource that records no routing goes by the `adoptedFrom` of the data source's provider", async () => {
  expect(await runWith("2.0.0").changedSince(undefined)).toEqual([]);
  expect(await runWith("2.0.0", { adoptedFrom: "1.0.0" }).changedSince(undefined)).toHaveLength(1);
});

test("a damaged routing starts no release", async () => {
  const run = runWith("2.0.0");
  expect([await run.changedSince("dataSources example.com/acme/data, ,"), run.opened]).toEqual([[], []]);
});

describe.each([modelPulumi, modelStatic, modelOpenTofu])(
  "under $family, a data source that moves to a release which answers differently",
  (engine) => {
    const start = () =>
      deployed(
        engine,
        { since: { respelledSource: 1 } },
        { q: { type: "sim_b", link: linkTo("sim_image", "value") } },
      );
    const stopped = {
      ...STOPPED,
      output: expect.stringMatching(
        /1.0.0 to 2.0.0 changes the results of sim.+mage.*mage: \{ upgradeOutputs: 2.0.0 \}/s,
      ),
    };

    test("does not replace a dependent that is pinned, until that is accepted", async () => {
      const story = Object.assign(await start(), { pinned: 0 });
      expect(await story.up()).toMatchObject(stopped);
      story.settings = ["upgradeOutputs"];
      expect((await story.up()).writes.sort()).toEqual(["create q", "delete q"]);
      story.settings = [];
      story.resources.q.size = "s2";
      expect((await story.up()).writes).toEqual(["update q size"]);
    });

    test("nor after an update that was allowed and failed", async () => {
      const resources = { q: { note: linkTo("sim_image", "value") } };
      const story = await deployed(engine, { since: { respelledSource: 1 } }, resources);
      story.settings = ["upgradeUpdate"];
      expect(await story.up({ failure: { call: "apply", name: "q", isLate: true } })).toMatchObject({
        ok: false,
      });
      story.settings = [];
      expect(await story.up()).toMatchObject(STOPPED);
    });

    test("nor one that has settled on that release before it, and can be kept back", async () => {
      const story = Object.assign(await start(), { release: 0, pinned: 1 });
      story.resources.q.size = "s2";
      expect((await story.up()).writes).toEqual(["update q size"]);
      story.release = 1;
      expect(await story.up()).toMatchObject(stopped);
      story.release = 0;
      expect(await story.up()).toMatchObject(QUIET);
    });
  },
);
