import { expect, test } from "vitest";
import { fromPlain, toPlain } from "../cty/index.js";
import { ignoreChanges } from "./ignore-changes.js";

const prior = { a: "old", tags: { k: "old", gone: "old" }, list: [{ x: "old", y: "old" }] };
const config = {
  a: "new",
  tags: { k: "new", added: "new" },
  list: [
    { x: "new", y: "new" },
    { x: "new", y: "new" },
  ],
};

test.each([
  ["an attribute", [["a"]], { a: "old" }],
  [
    "keys, which come and go",
    ["gone", "added"].map((key) => ["tags", { key }]),
    { tags: { k: "new", gone: "old" } },
  ],
  [
    "a field of every item that existed",
    [["list", "*", "x"]],
    { list: [{ x: "old", y: "new" }, config.list[1]] },
  ],
  ["an index beyond the prior list", [["list", 1]], {}],
  ["everything", [["*"]], prior],
])("ignores %s", (_, paths, changed) => {
  expect(toPlain(ignoreChanges(fromPlain(prior), fromPlain(config), paths))).toEqual({
    ...config,
    ...changed,
  });
});

test("a key is restored into a map that the program leaves out, which otherwise stays null", () => {
  const ignore = (key) =>
    toPlain(ignoreChanges(fromPlain(prior), fromPlain({ tags: null }), [["tags", { key }]]));
  expect([ignore("k"), ignore("other")]).toEqual([{ tags: { k: "old" } }, { tags: null }]);
});
