import { satisfies, subset } from "semver";
import { expect, test } from "vitest";
import packageJson from "../../package.json" with { type: "json" };
import lock from "../../package-lock.json" with { type: "json" };
import { isSupportedNode } from "./node-versions.js";

test("the check at start-up admits what `engines` admits", () => {
  const versions = Array.from({ length: 30 * 30 }, (_, i) => `${Math.floor(i / 30)}.${i % 30}.0`);
  expect(versions.filter(isSupportedNode)).toEqual(
    versions.filter((v) => satisfies(v, packageJson.engines.node)),
  );
});

test("`engines` admits no Node that a library in use at run time refuses", () => {
  const refusing = Object.entries(lock.packages).filter(
    ([, { dev, engines }]) => !dev && engines?.node && !subset(packageJson.engines.node, engines.node),
  );
  expect(refusing.map(([path]) => path)).toEqual([]);
});
