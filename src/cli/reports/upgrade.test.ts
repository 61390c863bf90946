import { expect, test } from "vitest";
import { MARKDOWN, TEXT } from "./markup.js";
import { describeUpgrade } from "./upgrade.js";

const resource = (name, more) => ({ unit: "prod", resource: name, outcome: "replace", changes: [], ...more });
const type = (name, ...resources) => ({
  kind: "resources",
  type: name,
  outcome: resources[0].outcome,
  resources,
  dependents: [],
});
const report = (types) => ({
  verdict: "held",
  providers: [{ name: "x", from: ["1.0.0"], to: "2.0.0" }],
  units: [{ name: "prod", result: "held", resources: 1, notes: [], pending: [] }],
  types,
  ...Object.fromEntries(
    [
      "allowed",
      "deprecations",
      "notRehearsed",
      "files",
      "todo",
      "deploy",
      "edits",
      "deferredEdits",
      "questions",
      "programEdits",
    ].map((key) => [key, []]),
  ),
});
const DRY = { dryRun: true, argv: ["upgrade", "x@2", "--dry-run"] };

test("Markdown fits a pull request's comment, with the worst first and a count of the rest", () => {
  const types = Array.from({ length: 1000 }, (_, index) =>
    type(`x_${index}`, resource(`x_${index}.a`, { reason: "why ".repeat(index) })),
  );
  const text = describeUpgrade(MARKDOWN, report(types), DRY);
  const shown = text.match(/^#### /gm).length;
  expect([text.length < 65_536, text.includes("`x_0.a`"), shown > 100]).toEqual([true, true, true]);
  expect(text).toContain(`for the other ${1001 - shown} items`);
});

test("a reason that many resources share is given once", () => {
  const failing = ["a", "b"].map((name) => resource(name, { outcome: "invalid", reason: "No credentials." }));
  expect(describeUpgrade(TEXT, report([type("x", ...failing)]), DRY).match(/No credentials/g)).toHaveLength(
    1,
  );
});

test("the next command is quoted for a shell, and has no variable's value", () => {
  const argv = [...DRY.argv, "--var", "a=MARK", "--var=b=MARK"];
  expect(describeUpgrade(TEXT, report([type("x", resource(`x.a["it's"]`))]), { ...DRY, argv })).toContain(
    `tfmux upgrade x@2 --var a=VALUE --var=b=VALUE --allow-replace 'x.a["it'\\''s"]'`,
  );
});
