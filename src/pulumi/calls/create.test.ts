import { expect, test } from "vitest";
import { block, fakeTarget, properties, resourceOf } from "../../../test/state/fakes.js";
import { stringType } from "../../cty/index.js";
import { initFailed } from "../responses.js";
import { recordOf } from "../state/index.js";
import { create } from "./create.js";
import { resourceIn } from "./resource.js";
import { createSession } from "./session.js";

test("a create that fails with more state than the engine takes saves enough to delete the object", async () => {
  const answer = (state, diagnostics = []) => ({
    state,
    private: new Uint8Array(),
    identity: null,
    requiresReplace: [],
    legacy: true,
    diagnostics,
  });
  const target = fakeTarget(block({ id: stringType, name: stringType, content: stringType }), {
    calls: {
      plan: ({ proposed }) => answer(proposed),
      apply: ({ planned }) =>
        answer(new Map(planned.state).set("id", "i-1"), [{ severity: "error", summary: "timeout" }]),
    },
  });
  const session = createSession({ definition: {} }, { report() {} }, new AbortController().signal);
  const resource = resourceIn(session, "urn", { ...resourceOf(target), kept: [] });
  const news = properties({ name: "big", content: "x".repeat(5 << 20) });
  const failure = await create(resource, { news, preview: false, timeout: 0 }).catch((error) => error);

  expect(initFailed(failure, false)).toBeDefined();
  const record = recordOf(failure.outputs);
  expect([failure.id, record.tainted, JSON.parse(record.json)]).toEqual([
    "i-1",
    true,
    { id: "i-1", name: "big", content: null },
  ]);
});
