import { expect, test } from "vitest";
import { block, fakeTarget, properties, release, resourceOf } from "../../../test/state/fakes.js";
import { fromPlain, objectOf, PathSet, stringType } from "../../cty/index.js";
import { ABSENT } from "../../shim/index.js";
import { diff } from "./diff.js";
import { outputsOf } from "./outputs.js";
import { resourceIn } from "./resource.js";
import { createSession } from "./session.js";
import { update } from "./update.js";

/** A release whose computed `endpoint` is this object. */
function serving(version, endpoint) {
  const type = objectOf(new Map(Object.keys(endpoint).map((name) => [name, stringType])));
  const state = fromPlain({ endpoint });
  const target = fakeTarget(block({ endpoint: { type, computed: true } }), {
    calls: { read: () => ({ ...ABSENT, state }), plan: () => ({ ...ABSENT, state, requiresReplace: [] }) },
  });
  return { state, target: { ...target, owner: { ...target.owner, release: release(version) } } };
}

test("an attribute that is new inside an object is kept from dependents, which may take the object whole", async () => {
  const [old, next] = [serving("1.0.0", { host: "h" }), serving("2.0.0", { host: "h", port: "80" })];
  const warnings = [];
  const pkg = { definition: { checks: "off" }, muxer: { earlier: async () => old.target } };
  const session = createSession(
    pkg,
    { report: (...said) => warnings.push(said[2]) },
    new AbortController().signal,
  );
  const on = ({ target }) => resourceIn(session, "urn", { ...resourceOf(target), kept: [] });
  const outputs = outputsOf(on(old), { ...ABSENT, state: old.state }, PathSet.none);
  const request = { saved: { id: "a", outputs, inputs: new Map() }, news: new Map(), ignoreChanges: [] };

  await diff(on(next), request);
  expect(warnings.join()).toMatch(/alone changes endpoint\.port.*upgradeOutputs/);
  const saved = await update(on(next), { ...request, preview: false, timeout: 0 });
  expect(saved.get("endpoint")).toEqual(properties({ host: "h" }));
});
