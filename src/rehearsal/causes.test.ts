import { expect, test } from "vitest";
import { describe } from "./causes.js";
import { compare } from "./plans/compare.js";
import { readShownPlan } from "./plans/from-terraform.js";

const resource = { address: "x_a.a", mode: "managed", type: "x_a", provider_name: "x" };
const plan = (data) => ({ ...readShownPlan(JSON.stringify(data)), errors: [], warnings: [] });

test.each([
  ["before the change", { before_sensitive: { tags: true } }, {}],
  ["after the change", { after_sensitive: { tags: true } }, {}],
  ["by the deployed release alone", {}, { tags: true }],
])("a value that is marked as sensitive %s is hidden, keys and all", (_, marks, deployed) => {
  const [before, after] = [
    { tags: { OLD: "a" }, note: "a" },
    { tags: { NEW: "b" }, note: "b" },
  ];
  const proof = plan({
    resource_changes: [{ ...resource, change: { actions: ["update"], before, after, ...marks } }],
  });
  const resources = [{ ...resource, values: before, sensitive_values: deployed }];
  const baseline = plan({ prior_state: { values: { root_module: { resources } } } });
  const [finding] = compare(proof, baseline);
  expect(describe({ locate() {} }, { ...finding, unit: {}, baseline }).changes).toEqual([
    { attribute: "tags", before: "(sensitive)", after: "(sensitive)", forces: false },
    { attribute: "note", before: '"a"', after: '"b"', forces: false },
  ]);
});
