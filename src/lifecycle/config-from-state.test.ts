import { expect, test } from "vitest";
import { block, blocks, defaulted, optional, value } from "../../test/fixtures/blocks.js";
import { fakeTarget } from "../../test/state/fakes.js";
import { formatPath, toPlain } from "../cty/index.js";
import { ABSENT } from "../shim/index.js";
import { configFromState } from "./config-from-state.js";

/** Imports a group whose template has both an ID and a name, which conflict. `needed` is the one that a plan compares. */
async function imported(template, needed?) {
  const schema = block({ id: defaulted(), name: optional(), template: blocks("list", template) });
  const state = value(schema, { id: "g", name: "g", template: [{ id: "lt-1", name: "web", version: "1" }] });
  const conflict = (own, other) => ({
    severity: "error",
    summary: "Conflicting configuration arguments",
    detail: `"template.0.${own}": conflicts with template.0.${other}`,
    path: ["template", 0, own],
  });
  const calls = {
    validateResource({ config }) {
      const [{ id, name } = {}] = toPlain(config).template;
      return { diagnostics: id && name ? [conflict("id", "name"), conflict("name", "id")] : [] };
    },
    plan({ config, proposed }) {
      const kept = needed && toPlain(config).template[0]?.[needed] && toPlain(config).name;
      return { ...ABSENT, state: kept ? state : proposed, requiresReplace: [], legacy: true };
    },
  };
  const warnings = [];
  const operation = {
    target: fakeTarget(schema, { calls }),
    secrecy: { paths: [], texts: new Set() },
    name: formatPath,
    warn: (warning) => warnings.push(warning),
  };
  const config = toPlain(await configFromState(operation, { ...ABSENT, state }));
  expect(warnings).toEqual([]);
  return config;
}

test("one side of a conflict within a block is left out, and so is the resource's ID", async () => {
  expect(await imported({ id: defaulted(), name: defaulted(), version: optional() })).toEqual({
    id: null,
    name: "g",
    template: [{ id: "lt-1", name: null, version: "1" }],
  });
});

test("the side that the plan needs is the one that stays", async () => {
  const { template } = await imported({ id: optional(), name: optional(), version: optional() }, "name");
  expect(template).toEqual([{ id: null, name: "web", version: "1" }]);
});
