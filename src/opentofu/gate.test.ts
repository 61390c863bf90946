import { describe, expect, test } from "vitest";
import { modelOpenTofu } from "../../soak/upgrades/model-opentofu.js";
import { deployed, QUIET, STOPPED } from "../../test/state/story.js";
import { takeStamp, withStamp } from "./stamp.js";

const upgrade = (since) => deployed(modelOpenTofu, { since }, { p: { zone: "z1", size: "s1" } });

test("a replacement stops, also after a refresh or an edit of something else, until it is allowed", async () => {
  const story = await upgrade({ changedForcingDefault: 1 });
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining('class: "a" => "b"'),
  });
  await story.run("refresh");
  story.resources.p.size = "s2";
  expect(await story.up()).toMatchObject(STOPPED);
  story.settings = ["upgradeReplace"];
  expect((await story.up()).writes).toEqual(["delete p", "create p"]);
});

test("an edit of a forcing attribute replaces", async () => {
  const story = await upgrade({ changedForcingDefault: 1 });
  story.resources.p.zone = "z2";
  expect((await story.up()).writes).toEqual(["delete p", "create p"]);
});

test.each([
  [{ changedDefault: 1 }, true],
  [{ bump: 1 }, false],
])("beside an edit, %o warns: %s", async (since, warns) => {
  const story = await upgrade(since);
  story.resources.p.size = "s2";
  const { ok, output } = await story.up();
  expect([ok, output.includes("An upgrade may be what updates"), output.includes("* size")]).toEqual([
    true,
    warns,
    false,
  ]);
});

test("`renamed` moves the value, and is itself no edit", async () => {
  const story = await upgrade({ rename: 1, changedForcingDefault: 2 });
  story.settings = ["renamed"];
  expect(await story.up()).toMatchObject(QUIET);
  story.release = 2;
  expect(await story.up()).toMatchObject(STOPPED);
});

test("going back stops if the other release has dropped something from the state", async () => {
  const story = await upgrade({ rename: 1 });
  story.resources.p = { region: "z1", size: "s1" };
  await story.run("refresh");
  story.release = 0;
  story.resources.p = { zone: "z1", size: "s1" };
  expect(await story.up()).toMatchObject(STOPPED);
});

test("an object that the new release cannot find stops the refresh", async () => {
  const story = await upgrade({ cannotFind: 1 });
  expect(await story.run("refresh")).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining("state rm"),
  });
});

describe("a stamp", () => {
  const stamp = { by: { release: { address: "a/b/c", version: "1", fingerprint: "f" }, type: "t" } };

  test.each(["", "null", "{}", '{"schema_version":"1"}', '{"a":{"b":"\xff"},"c":1}'])(
    "leaves %j as JSON, and comes off exactly",
    (text) => {
      const own = Buffer.from(text, "latin1");
      const stamped = withStamp(own, stamp);
      expect(JSON.parse(Buffer.from(stamped).toString())).toHaveProperty("tfmux");
      expect(takeStamp(stamped)).toEqual({ own, stamp });
    },
  );

  test("is not put into other bytes", () => {
    const own = Uint8Array.of(1, 2, 3);
    expect(takeStamp(withStamp(own, stamp))).toEqual({ own, stamp: undefined });
  });

  test("that cannot be read vouches for nothing", () => {
    expect(takeStamp(Buffer.from('{"tfmux":"AAAA"}')).stamp).toEqual({});
  });
});
