import { expect, test } from "vitest";
import { MARKDOWN } from "./markup.js";
import { describeUpgrade } from "./upgrade-report.js";

const described = (from, types) =>
  describeUpgrade(
    MARKDOWN,
    { provider: { name: "aws", from, to: "6.0.0" }, moves: "some", sites: [], modules: [], types },
    { dryRun: true },
  );

test("a reason that many types share is given once, so the report fits a pull request's comment", () => {
  const reason = "No valid credential sources were found. ".repeat(20);
  const types = Array.from({ length: 200 }, (_, index) => ({
    kind: "resources",
    type: `aws_${index}`,
    held: true,
    resources: [{ site: ".", resource: `aws_${index}.a`, outcome: "undetermined", reason }],
    deprecations: [],
    suggestions: [],
  }));
  const text = described("5.0.0", types);
  expect(text.split(reason.trim())).toHaveLength(2);
  expect(text.split("as for `aws_0`")).toHaveLength(200);
  expect(text.length).toBeLessThan(65_536);
});

test("a second run, which only lifts pins, names one release", () => {
  expect(described("5.0.0", [])).toContain("`aws` from `5.0.0` to `6.0.0`");
  expect(described("6.0.0", [])).toContain("`aws` to `6.0.0`");
});
