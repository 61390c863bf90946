import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { loadHcl } from "../../../hcl/index.js";
import { allowsVersion } from "../../../install/index.js";
import { constraintAllowing, constraintAllowingAll, normalised } from "./constraints.js";
import { lockedIn, withLocked } from "./lock.js";

beforeAll(loadHcl);

test.each([
  ["~> 5.0", "~> 6.0"],
  ["~>5.31", "~>6.46"],
  ["~> 5", "~> 6"],
  ["~> 5.31.0", "~> 6.46.0"],
  ["~> 5.31.2", "~> 6.46.1"],
  ["5.100.0", "6.46.1"],
  ["= 5.1", "= 6.46.1"],
  [">= 5.0, < 6.0", ">= 5.0, < 7.0"],
  [">= 5, <6.29.0", ">= 5, <6.47.0"],
  ["<= 5.100.0", "<= 6.46.1"],
  [">= 4.0, != 6.46.1", ">= 4.0"],
  [">= 4.0", ">= 4.0"],
])("%s admits 6.46.1 as %s", (before, after) => {
  expect(constraintAllowing(before, "6.46.1")).toBe(after);
});

test.each([
  ["~> 5.0", ">= 5.0, < 7.0"],
  ["5.100.0", ">= 5.100.0, <= 6.46.1"],
  [">= 5.0, < 6.0", ">= 5.0, < 7.0"],
])("%s admits both releases as %s", (before, after) => {
  expect(constraintAllowingAll(before, ["6.46.1", "5.100.0"])).toBe(after);
});

test("any constraint can be made to admit any versions, and the lock's spelling of it means the same", () => {
  const numbers = (minLength) => fc.array(fc.nat(3), { minLength, maxLength: 3 }).map((all) => all.join("."));
  const term = fc
    .tuple(fc.constantFrom("", "=", "!=", ">", ">=", "<", "<=", "~>"), numbers(1))
    .map((parts) => parts.join(" "));
  fc.assert(
    fc.property(
      fc.array(term, { minLength: 1, maxLength: 3 }),
      fc.array(numbers(3), { minLength: 1, maxLength: 2 }),
      (terms, versions) => {
        const constraint = terms.join(",");
        for (const version of versions) {
          expect(allowsVersion(constraintAllowingAll(constraint, versions), version)).toBe(true);
          expect(allowsVersion(normalised(constraint), version)).toBe(allowsVersion(constraint, version));
        }
      },
    ),
  );
});

test("a lock gains and changes blocks in order, and keeps its other bytes and its line ends", () => {
  const pin = (name, version) => ({ address: `h/n/${name}`, version, hashes: ["zh:b", "h1:a"] });
  const kept = 'provider "h/n/b" { # ours\r\n  version = "1.0.0"\r\n}\r\n';
  const text = withLocked(`\ufeff${kept}`, "tofu", [
    { ...pin("c", "2.0.0"), constraints: "~> 2, >=1" },
    pin("a", "1.0.0"),
  ]);
  expect(lockedIn(text, "lock").map(({ address, hashes }) => [address, ...hashes].join())).toEqual([
    "h/n/a,h1:a,zh:b",
    "h/n/b",
    "h/n/c,h1:a,zh:b",
  ]);
  expect(text).toContain(kept);
  expect(text).toContain('  constraints = ">= 1.0.0, ~> 2.0"\r\n');
  expect(() => lockedIn("<<<<<<< ours\n", "lock")).toThrow("lock has a merge conflict");
});
