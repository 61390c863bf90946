import { afterAll, beforeAll, expect, test } from "vitest";
import { decodeStruct, encodeStruct, Secret } from "../../src/pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../src/wire/generated/pulumi_provider.js";
import { addPackage, faultyManifest, startPlugin } from "../support/faults/plugin.js";
import { createRemote, until } from "../support/faults/remote.js";
import { createResource, struct } from "../support/faults/resource.js";
import { pulumiProject, tempFolder } from "../support/index.js";

const [NONE, SOME] = [1, 2];
const remote = createRemote(tempFolder().dir);
let plugin;
let earlier;

beforeAll(async () => {
  const start = async (release) =>
    startPlugin(await addPackage(await faultyManifest(release, ["a", "idle"]), remote.env), remote.env);
  [earlier, plugin] = [await start(1), await start(2)];
});
afterAll(() => Promise.all([plugin.kill(), earlier.kill()]));

const steps = (name) => remote.journal(name).map(([step]) => step);
const count = (name, step) => steps(name).filter((other) => other === step).length;

/** A stored resource, with its Check and Diff as the engine sends them for an unchanged program. */
async function stored(name, maker = plugin) {
  const resource = createResource("a", name);
  await resource.up(maker, { value: "one" });
  remote.forget(name);
  const { urn, entry } = resource;
  const { id, inputs, outputs } = entry;
  const check = (more = {}) =>
    plugin.call(rpc.check, { urn, olds: inputs, oldOutputs: outputs, news: inputs, ...more });
  return {
    resource,
    check,
    checkAndWait: () => check().then(() => until("the plan", () => count(name, "plan") === 1)),
    diff: async (more = {}) =>
      (await plugin.call(rpc.diff, { urn, id, olds: outputs, oldInputs: inputs, news: inputs, ...more }))
        .changes,
    edited: (key, value) => encodeStruct(new Map(decodeStruct(outputs)).set(key, value)),
  };
}

test("Check plans an unchanged resource after validating and upgrading it, for one Diff only", async () => {
  const { checkAndWait, diff } = await stored("same");
  await checkAndWait();
  expect([steps("same").slice(0, 2).sort(), steps("same")[2]]).toEqual([["upgrade", "validate"], "plan"]);
  expect([await diff(), steps("same").length]).toEqual([NONE, 3]);
  expect([await diff(), steps("same").slice(3)]).toEqual([NONE, ["upgrade", "plan"]]);
});

test("changed inputs are planned by Diff, on the state that Check had upgraded", async () => {
  const { check, diff } = await stored("changed");
  const { inputs } = await check({ news: struct({ name: "changed", value: "two" }) });
  await until("the upgrade", () => count("changed", "upgrade") === 1);
  expect(count("changed", "plan")).toBe(0);
  expect([await diff({ news: inputs }), steps("changed").slice(2)]).toEqual([SOME, ["plan"]]);
});

test.each([
  ["inputs", (_, name) => ({ news: struct({ name, value: "two" }) }), SOME, ["plan"]],
  ["secrecy", (_, name) => ({ news: struct({ name, value: new Secret("one") }) }), SOME, ["plan"]],
  ["ignored", () => ({ ignoreChanges: ["value"] }), NONE, ["plan"]],
  ["outputs", ({ edited }) => ({ olds: edited("value", "edited") }), SOME, ["upgrade", "plan"]],
])("a Diff with other %s gets its own plan", async (name, difference, changes, calls) => {
  const subject = await stored(name);
  await subject.checkAndWait();
  expect([await subject.diff(difference(subject, name)), steps(name).slice(3)]).toEqual([changes, calls]);
});

test("so does a Diff after a new configuration", async () => {
  const { checkAndWait, diff } = await stored("configured");
  await checkAndWait();
  await plugin.call(rpc.configure, {});
  expect([await diff(), steps("configured").slice(3)]).toEqual([NONE, ["upgrade", "plan"]]);
});

test("invalid inputs are never planned", async () => {
  const { check, diff } = await stored("invalid");
  remote.inject("invalid", "validate", "error");
  expect((await check()).failures).toHaveLength(1);
  await diff();
  expect(count("invalid", "plan")).toBe(1);
  await until("a second upgrade", () => count("invalid", "upgrade") === 2);
});

test("state from another release, or with a damaged record, waits for Diff", async () => {
  const old = await stored("old", earlier);
  await old.check();
  const { check, diff, edited } = await stored("damaged");
  const outputs = edited("__tfmux", "{");
  await check({ oldOutputs: outputs });
  await expect(diff({ olds: outputs })).rejects.toThrow("is damaged");
  expect([steps("old"), steps("damaged")]).toEqual([["validate"], ["validate"]]);
});

test.each(["upgrade", "plan"])("a failure of the %s is Diff's", async (step) => {
  const name = `failing-${step}`;
  const { check, diff } = await stored(name);
  remote.inject(name, step, "error");
  expect((await check()).failures).toEqual([]);
  await expect(diff()).rejects.toThrow("injected error");
  expect(count(name, step)).toBe(1);
});

test.each([
  ["used", [], true],
  ["unused", ["value"], false],
])("a warning from a plan that is %s", async (name, ignoreChanges, shown) => {
  const { checkAndWait, diff } = await stored(name);
  remote.inject(name, "plan", "warning");
  plugin.takeOutput();
  await checkAndWait();
  await diff({ ignoreChanges });
  expect(plugin.takeOutput().includes("injected warning")).toBe(shown);
});

test("a provider that no resource uses is never started", () => {
  expect(remote.processes().filter(({ parent }) => parent === plugin.pid)).toHaveLength(1);
});

test("the real engine's Diff asks what its Check foresaw, so no call is made twice", async () => {
  const properties = { name: "real", password: "hunter22", labels: { a: { "fn::secret": "b" } }, size: 1.5 };
  const project = await pulumiProject({
    env: remote.env,
    manifest: await faultyManifest(2, ["a"]),
    program: { resources: { real: { type: "acme:a/thing:Thing", properties } } },
  });
  await project.up();
  remote.forget("real");
  // Validation ends only once the upgrade has begun, which without a head start it never would.
  remote.inject("real", "validate", "wait");
  const upgraded = until("the upgrade", () => count("real", "upgrade") === 1);
  const [{ ops }] = await Promise.all([
    project.preview(),
    upgraded.finally(() => remote.inject("real", "go", "now")),
  ]);
  expect([ops.real, steps("real").sort()]).toEqual(["same", ["plan", "upgrade", "validate"]]);
});
