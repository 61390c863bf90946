import { expect, test } from "vitest";
import { block, fakeTarget, release } from "../../test/state/fakes.js";
import { fromPlain, stringType } from "../cty/index.js";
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
    expect(await sources.changed(serving, release("1.0.0"))).toEqual(expected);
  }
});
