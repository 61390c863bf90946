import { expect, test } from "vitest";
import { block, sensitive } from "../../test/state/fakes.js";
import { fromPlain, stringType, toMsgpack, unknown } from "../cty/index.js";
import { createMuxer } from "../muxer/index.js";
import { emptyBlock, impliedType, KINDS } from "../schema/index.js";
import { withRelay } from "../shim/index.js";
import { Provider } from "../wire/generated/tfplugin.js";
import { createOriginals } from "./pending/originals.js";
import { createRelay } from "./relay.js";
import { withStamp } from "./stamp.js";

const {
  planResourceChange: PLAN,
  upgradeResourceState: UPGRADE,
  validateResourceConfig: VALIDATE,
} = Provider;
const THING = block({ name: stringType });
const encoded = (value) => ({ msgpack: toMsgpack(impliedType(THING), value && new Map([["name", value]])) });
const releaseOf = (version) => ({ address: "example.com/acme/x", version, fingerprint: version });
const OWN = Buffer.from('{"schema_version":"1"}');
const stamped = (version, more = {}) =>
  withStamp(OWN, { by: { release: releaseOf(version), type: "x_a" }, ...more });
const WARNING = [{ severity: 2, summary: "old" }];

/** A relay in front of release 2, whose provider answers every call with `answer`. */
function relayOf(answer, { thing = THING, rule = {}, releases = ["2"], type = "x_a" } = {}) {
  const sent = [];
  const member = (version) => ({
    key: `v${version}`,
    configKey: "index",
    release: releaseOf(version),
    schema: {
      ...Object.fromEntries([...KINDS, "identities"].map((kind) => [kind, new Map()])),
      provider: { version: 0, block: emptyBlock },
      resources: new Map([["x_a", { version: 1, block: thing }]]),
      capabilities: {},
    },
    provider: withRelay(async (_, request) => sent.push(request) && answer, {}),
  });
  const rules = [{ kind: "resources", pattern: type, provider: "v2", ...rule }];
  const [muxer, originals] = [createMuxer({ members: releases.map(member), rules }), createOriginals()];
  const relay = createRelay(muxer, originals);
  const start = () => {
    for (const name of ["validateResource", "upgradeState", "plan", "read"]) relay.noteAnswered(name, type);
    return relay;
  };
  return { relay, start, sent, originals, target: muxer.target("resources", type) };
}

const planRequest = (more) =>
  PLAN.requestSerialize({
    type: "x_a",
    state: encoded("a"),
    proposed: encoded("a"),
    private: stamped("2"),
    ...more,
  });
const planAnswer = (more) => PLAN.responseSerialize({ state: encoded("a"), ...more });

test("an empty plan of a settled resource is relayed without its stamp, once the provider has answered one", async () => {
  const answer = planAnswer();
  const { relay, start, sent } = relayOf(answer);
  expect([await relay.pass("plan", planRequest()), sent]).toEqual([undefined, []]);
  expect(await start().pass("plan", planRequest())).toBe(answer);
  expect(Buffer.from(PLAN.requestDeserialize(sent[0]).private)).toEqual(OWN);
});

test.each([
  ["a pending resource", { private: stamped("1") }],
  ["a resource with no stamp", { private: OWN }],
  ["a resource that an alias left behind", { private: stamped("2", { isBehind: true }) }],
  [
    "the second plan of a stopped replacement",
    { state: encoded(null), private: stamped("2", { stop: "no" }) },
  ],
  ["a delete", { proposed: encoded(null) }],
  ["a type with a sensitive attribute", {}, { thing: block({ name: sensitive }) }],
  [
    "a type with a write-only attribute",
    {},
    { thing: block({ name: { type: stringType, optional: true, writeOnly: true } }) },
  ],
  ["a type that two releases offer", {}, { releases: ["2", "1"] }],
  ["a type with a renamed attribute", {}, { rule: { renamed: { title: "name" } } }],
  ["a type under another name", { type: "x_b" }, { type: "x_b", rule: { type: "x_a" } }],
])("the plan of %s is not relayed", async (_, request, options = {}) => {
  const { start, sent } = relayOf(planAnswer(), options);
  expect([await start().pass("plan", planRequest(request)), sent]).toEqual([undefined, []]);
});

const upgradeRequest = (version = 1, json = '{"name":"a"}') =>
  UPGRADE.requestSerialize({ type: "x_a", version, stored: { json: Buffer.from(json) } });

test.each([
  ["plan", "a change", planRequest(), planAnswer({ state: encoded("b") })],
  ["plan", "a replacement", planRequest(), planAnswer({ requiresReplace: [{ steps: [{ name: "name" }] }] })],
  ["plan", "a warning", planRequest(), planAnswer({ diagnostics: WARNING })],
  [
    "plan",
    "no change, although the configuration has one",
    planRequest({ proposed: encoded("b") }),
    planAnswer(),
  ],
  ["upgradeState", "no state", upgradeRequest(), UPGRADE.responseSerialize({ value: encoded(null) })],
  [
    "upgradeState",
    "an unknown value",
    upgradeRequest(),
    UPGRADE.responseSerialize({ value: encoded(unknown) }),
  ],
  [
    "upgradeState",
    "malformed state",
    upgradeRequest(),
    UPGRADE.responseSerialize({ value: { msgpack: Buffer.of(1) } }),
  ],
  [
    "validateResource",
    "a warning",
    VALIDATE.requestSerialize({ type: "x_a" }),
    VALIDATE.responseSerialize({ diagnostics: WARNING }),
  ],
])(
  "a relayed %s that is answered with %s is left to be decoded, as are all later ones",
  async (name, _, request, answer) => {
    const { start, sent } = relayOf(answer);
    expect([await start().pass(name, request), await start().pass(name, request), sent.length]).toEqual([
      undefined,
      undefined,
      1,
    ]);
  },
);

test("the gate still learns what a relayed upgrade has changed", async () => {
  const answer = UPGRADE.responseSerialize({ value: encoded("A") });
  const { start, originals, target, sent } = relayOf(answer);
  expect(await start().pass("upgradeState", upgradeRequest())).toBe(answer);
  expect(originals.of(target, fromPlain({ name: "A" }))).toMatchObject({ json: '{"name":"a"}' });
  // State of an earlier schema version, or from a pin, needs more than the provider's upgrader.
  for (const request of [upgradeRequest(0), upgradeRequest(1, '{"name":"a","tfmux_release":"x 1"}')])
    expect(await start().pass("upgradeState", request)).toBeUndefined();
  expect(sent.length).toBe(1);
});
