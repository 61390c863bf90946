import { expect, test } from "vitest";
import { allows, newestFirst, parseConstraints } from "./constraints.js";

const VERSIONS = ["0.9.0", "1.0.0", "1.2.0", "1.2.5", "1.3.0-rc.1", "1.10.0", "2.0.0-beta", "2.0.0"];

test.each([
  ["", "0.9.0 1.0.0 1.2.0 1.2.5 1.10.0 2.0.0"],
  ["1.2", "1.2.0"],
  ["= 1", "1.0.0"],
  ["~> 1", "1.0.0 1.2.0 1.2.5 1.10.0"],
  ["~> 1.2", "1.2.0 1.2.5 1.10.0"],
  ["~>1.2.0", "1.2.0 1.2.5"],
  ["> 1.0, <= 1.10, != 1.2.5", "1.2.0 1.10.0"],
  ["< 1", "0.9.0"],
  ["2.0.0-beta", "2.0.0-beta"],
  [">= 1.3.0-rc.1", "1.10.0 2.0.0"],
  ["1.3.0-rc.1, > 1.2", "1.3.0-rc.1"],
  ["1.3.0-rc.1, < 1.2", ""],
])("%j allows %j", (text, expected) => {
  expect(VERSIONS.filter((version) => allows(parseConstraints(text), version)).join(" ")).toBe(expected);
});

test.each(["v1.2.3", "^1.2", "~1.2", "1.x", ">= 1 < 2", "1.2.3.4", "1,", "latest", "=> 1"])(
  "refuses %j",
  (text) => {
    expect(() => parseConstraints(text)).toThrow(/is not a version constraint/);
  },
);

test("orders by precedence, and drops what is no version", () => {
  expect(newestFirst([...VERSIONS, "v3.0.0", "index.json", "2.0.0"])).toEqual(VERSIONS.toReversed());
});
