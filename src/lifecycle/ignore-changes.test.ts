import { expect, test } from "vitest";
import { dynamicType, fromPlain, numberType, objectOf, setOf, stringType, toPlain } from "../cty/index.js";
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
  expect(toPlain(ignoreChanges(dynamicType, fromPlain(prior), fromPlain(config), paths))).toEqual({
    ...config,
    ...changed,
  });
});

test("a key is restored into a map that the program leaves out, which otherwise stays null", () => {
  const ignore = (key) =>
    toPlain(ignoreChanges(dynamicType, fromPlain(prior), fromPlain({ tags: null }), [["tags", { key }]]));
  expect([ignore("k"), ignore("other")]).toEqual([{ tags: { k: "old" } }, { tags: null }]);
});

test("in a set, each ignored value stays with its member, however they are ordered or edited", () => {
  const type = objectOf([
    ["routes", setOf(objectOf(Object.entries({ host: stringType, note: stringType, port: numberType })))],
  ]);
  const routes = (...rows) => fromPlain({ routes: rows.map(([host, note, port]) => ({ host, note, port })) });
  const prior = routes(["b", "x", 2], ["a", "x", 3]);
  const config = routes(["new", "y", 7], ["a", "x", 2], ["b", "x", 3]);
  const paths = [["routes", "*", "port"]];
  expect(ignoreChanges(type, prior, config, paths)).toEqual(
    routes(["new", "y", 7], ["a", "x", 3], ["b", "x", 2]),
  );
  expect(ignoreChanges(type, prior, routes(["a", "edited", 1], ["b", "x", 1]), paths)).toEqual(
    routes(["a", "edited", 3], ["b", "x", 2]),
  );
});
