import { expect, test } from "vitest";
import { block, fakeTarget, properties, resourceOf } from "../../../test/state/fakes.js";
import { stringType } from "../../cty/index.js";
import { initFailed } from "../responses.js";
import { memoryOf, recordOf } from "../state/index.js";
import { Secret } from "../values/index.js";
import { create } from "./create.js";
import { diff } from "./diff.js";
import { PartialFailure, resourceIn } from "./resource.js";
import { createSession } from "./session.js";
import { update } from "./update.js";

const LARGE = "x".repeat(5 << 20);
const TIMEOUT = [{ severity: "error", summary: "timeout" }];
const REAL = { preview: false, timeout: 0 };

/** A type whose `content` forces a replacement and is never read back, and whose `report` is read from `remote`. */
function thing(remote) {
  const answer = (state, more = {}) => ({
    state,
    private: remote.private ?? new Uint8Array(),
    identity: null,
    requiresReplace: [],
    legacy: true,
    ...more,
  });
  const computed = { type: stringType, computed: true };
  const target = fakeTarget(
    block({ id: computed, name: stringType, content: stringType, report: computed }),
    {
      calls: {
        plan: ({ prior, proposed }) => {
          const replaces = prior.state && prior.state.get("content") !== proposed.get("content");
          return answer(proposed, { requiresReplace: replaces ? [["content"]] : [] });
        },
        apply: ({ planned }) =>
          answer(new Map(planned.state).set("id", "i-1").set("report", remote.report ?? null), {
            diagnostics: remote.fails ? TIMEOUT : [],
          }),
        read: ({ state }) => answer(new Map(state).set("report", remote.report ?? null)),
      },
    },
  );
  const session = createSession({ definition: {} }, { report() {} }, new AbortController().signal);
  return resourceIn(session, "urn", { ...resourceOf(target), kept: [] });
}

/** Creates the object, then has an update of its name fail. Returns the error and what the engine would store. */
async function failedUpdate(remote, given, meanwhile = {}) {
  const resource = thing(remote);
  const [inputs, news] = ["a", "b"].map((name) => properties({ name, ...given }));
  const { id, outputs } = await create(resource, { news: inputs, ...REAL });
  Object.assign(remote, { fails: true }, meanwhile);
  const request = { saved: { id, inputs, outputs }, news, ignoreChanges: [], ...REAL };
  const failure = await update(resource, request).catch((error) => error);
  return { failure, next: { ...request, saved: { id, inputs: news, outputs: failure.outputs } } };
}

test("a create that fails with more state than the engine takes saves enough to delete the object", async () => {
  const news = properties({ name: "big", content: LARGE });
  const failure = await create(thing({ fails: true }), { news, ...REAL }).catch((error) => error);

  expect(initFailed(failure, false)).toBeDefined();
  const record = recordOf(failure.outputs);
  expect([failure.id, record.tainted, JSON.parse(record.json)]).toEqual([
    "i-1",
    true,
    { id: "i-1", name: "big", content: null, report: null },
  ]);
});

test("an update that fails with more state than the engine takes saves the rest, and the next run has it all", async () => {
  const remote = { report: `${LARGE}1` };
  const { failure, next } = await failedUpdate(
    remote,
    { content: new Secret(LARGE) },
    { report: `${LARGE}2` },
  );
  expect(initFailed(failure, false)).toBeDefined();
  expect(JSON.parse(recordOf(failure.outputs).json)).toEqual({
    id: "i-1",
    name: "b",
    content: null,
    report: null,
  });

  const resource = thing(remote);
  expect((await diff(resource, next)).assessment.decision.outcome).toBe("stateOnly");
  const outputs = await update(resource, next);
  expect(outputs.get("content")).toBeInstanceOf(Secret);
  const { content, report } = JSON.parse(recordOf(outputs).json);
  expect([content === LARGE, report === remote.report, memoryOf(outputs).omitted]).toEqual([
    true,
    true,
    undefined,
  ]);
});

test("a failed update that cannot be made to fit fails the run, and leaves the earlier state", async () => {
  const { failure } = await failedUpdate({}, {}, { private: Buffer.from(LARGE) });
  expect(failure).not.toBeInstanceOf(PartialFailure);
  expect(failure.message).toMatch(/timeout.*the state from before the update is kept/s);
});
