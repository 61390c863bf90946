import { existsSync, readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ResourceProvider } from "../../src/wire/generated/pulumi_provider.js";
import { arm, findPoints, type Point, type Rig, type Trial } from "../support/faults/matrix.js";
import {
  addPackage,
  faultyManifest,
  type Package,
  type Plugin,
  startPlugin,
} from "../support/faults/plugin.js";
import { createRemote, faultOf, isRunning, until } from "../support/faults/remote.js";
import { failureOf } from "../support/faults/resource.js";
import { tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";

const DEATHS = {
  exit: /status 3[\s\S]*injected exit/,
  panic: /panic: injected panic/,
  close: /closed its connection/,
};
const REFUSALS = ["error", "partial", "status"];
const BAD_VALUES = ["garbage", "mistyped", "unknown"];
const HARMLESS = ["flood", "warning"];
/** One fault of each kind. These are tried in every operation, and the others in an update unless the run is long. */
const EVERYWHERE = ["exit", "partial", "mistyped"];
const APPLIES = ["create", "update", "delete"];
// A provider that closes its socket is given a second to end, so that fault is shared among several.
const CLOSERS = ["c0", "c1", "c2", "c3", "c4"].slice(0, LONG ? 5 : 2);
const KEYS = ["exit", "panic", "flood", "steady", ...CLOSERS];

const remote = createRemote(tempFolder().dir);
const temporary = tempFolder().dir;
const env = { ...remote.env, TMPDIR: temporary };
let current: Package;
let rig: Rig;
let points: Point[];

beforeAll(async () => {
  const earlier = await addPackage(await faultyManifest(1, KEYS), env);
  current = await addPackage(await faultyManifest(2, KEYS), env);
  rig = {
    remote,
    plugins: { earlier: await startPlugin(earlier, env), current: await startPlugin(current, env) },
  };
  points = await findPoints(rig, "steady");
});

afterAll(() => Promise.all(Object.values(rig.plugins).map((plugin) => plugin.kill())));

/** Holds that the fault struck, that no apply was repeated, and that no object of which we heard is lost. */
function expectNothingLost({ resource, before }: Trial, fault: string) {
  const journal = remote.journal(resource.name);
  expect(faultOf(journal), resource.name).toBe(fault);
  for (const apply of APPLIES) expect(journal.filter(([step]) => step === apply).length).toBeLessThan(2);
  const heardOf = [before, ...journal.map(([step, serial]) => step === "reported" && serial)];
  for (const object of remote.objects(resource.name)) {
    // No tool can know of an object whose provider died between creating it and saying so.
    if (!heardOf.includes(object.serial)) remote.drift(object);
    else expect(resource.output("serial"), resource.name).toBe(object.serial);
  }
}

/** Holds that doing it again reaches what the program says, replacing nothing unasked, and that it can be undone. */
async function expectConvergence({ resource, wanted, before, run }: Trial, plugin: Plugin) {
  expect(await failureOf(run(plugin)), resource.name).toBeUndefined();
  if (wanted) {
    const serial = before && wanted.zone === "a" ? before : resource.output("serial");
    expect(remote.objects(resource.name), resource.name).toMatchObject([{ ...wanted, serial }]);
    expect(await resource.up(plugin, wanted), resource.name).toBe("same");
    await resource.destroy(plugin);
  }
  expect(remote.objects(resource.name), resource.name).toEqual([]);
}

/** Tries a fault at each point, shared among providers, and passes on the message of each operation. */
async function atEach(
  keys: string[],
  fault: string,
  judge: (message: string, point: Point, key: string) => void,
) {
  const waiting = points
    .filter(({ operation }) => LONG || EVERYWHERE.includes(fault) || operation === "update")
    .values();
  const lanes = keys.map(async (key) => {
    for (const point of waiting) {
      const trial = await arm(rig, point, key, fault);
      const message = await failureOf(trial.run(rig.plugins.current));
      expectNothingLost(trial, fault);
      judge(message ?? "", point, key);
      await expectConvergence(trial, rig.plugins.current);
    }
  });
  await Promise.all(lanes);
}

function expectNamed(message: string, key: string, point: Point) {
  expect(message, JSON.stringify(point)).toMatch(new RegExp(`rovider "?${key}\\b`));
  expect(message).toContain("faulty_thing");
  // The engine itself names a resource whose state is saved beside the error.
  expect(message).toMatch(new RegExp(`${point.operation}-${point.step}-${point.skip}|is saved in state`));
}

test("the operations pass through every step", () => {
  const steps = (operation: string) => [
    ...new Set(points.filter((p) => p.operation === operation).map((p) => p.step)),
  ];
  expect(steps("create")).toEqual(["validate", "plan", "create"]);
  // Check upgrades while it validates.
  const afterCheck = (all: string[]) => [all.slice(0, 2).sort(), ...all.slice(2)];
  expect(afterCheck(steps("update"))).toEqual([["upgrade", "validate"], "plan", "update"]);
  expect(afterCheck(steps("replace"))).toEqual([["upgrade", "validate"], "plan", "delete", "create"]);
  expect(steps("delete")).toEqual(["upgrade", "plan", "delete"]);
  expect(steps("read")).toEqual(expect.arrayContaining(["upgrade", "read"]));
  expect(steps("upgrade")).toEqual(["validate", "upgrade", "read", "plan"]);
});

// These share one plugin, so each also shows that the deaths of the others do not disturb it.
describe.concurrent("at every step, a provider that", () => {
  test.each(Object.entries(DEATHS))("ends by %s is named with the cause, and restarted", (fault, cause) =>
    atEach(fault === "close" ? CLOSERS : [fault], fault, (message, point, key) => {
      expectNamed(message, key, point);
      expect(message).toMatch(cause);
      expect(message).toMatch(
        APPLIES.includes(point.step) ? /ApplyResourceChange.*check the remote object/ : /run again/,
      );
    }),
  );

  test.each(REFUSALS)("answers with %s fails the operation", (fault) =>
    atEach(["steady"], fault, (message, point) => {
      expect(message, JSON.stringify(point)).toContain(`injected ${fault}`);
      if (point.step !== "validate") expectNamed(message, "steady", point);
    }),
  );

  test.each(BAD_VALUES)("returns a value that is %s is refused", (fault) =>
    atEach(["steady"], fault, (message, point) => {
      // Validation returns no value, and an unknown in a plan draws a warning at most.
      if (point.step === "validate") expect(message).toBe("");
      else if (fault !== "unknown" || point.step !== "plan") expectNamed(message, "steady", point);
    }),
  );

  test.each(HARMLESS)("gives a %s carries on", (fault) =>
    atEach([fault === "flood" ? "flood" : "steady"], fault, (message) => expect(message).toBe("")),
  );
});

test("a death fails the other calls of that provider too, and repeats none of them", async () => {
  const point = { operation: "update", step: "update", skip: 0 };
  const [bystander, culprit] = [await arm(rig, point, "exit", "wait"), await arm(rig, point, "exit", "exit")];
  const failure = failureOf(bystander.run(rig.plugins.current));
  await remote.struck(bystander.resource.name);
  await failureOf(culprit.run(rig.plugins.current));
  expectNamed((await failure) ?? "", "exit", point);
  expectNothingLost(bystander, "wait");
  for (const trial of [bystander, culprit]) await expectConvergence(trial, rig.plugins.current);
});

/** Brings an operation to rest at each point, all in one new plugin. */
async function stall(fault: string) {
  const plugin = await startPlugin(current, env);
  const trials = await Promise.all(points.map((point) => arm(rig, point, "steady", fault)));
  const outcomes = Promise.all(trials.map((trial) => failureOf(trial.run(plugin))));
  for (const { resource } of trials) await remote.struck(resource.name);
  return { plugin, trials, outcomes };
}

async function expectAllGone({ pid }: Plugin) {
  const own = remote.processes().filter(({ parent }) => parent === pid);
  expect(own).not.toEqual([]);
  await until("providers to end", () =>
    own.every(({ pid, folder }) => !isRunning(pid) && !existsSync(folder)),
  );
}

test("at every step, a provider that hangs is stopped by Cancel, and what it returns is saved", async () => {
  const { plugin, trials, outcomes } = await stall("hang");
  await plugin.call(ResourceProvider.cancel, {});
  for (const message of await outcomes) expect(message).toContain("injected hang");
  for (const trial of trials) expectNothingLost(trial, "hang");
  expect(trials.filter(({ resource }) => resource.entry?.unfinished)).toHaveLength(3);
  await plugin.shutDown();
  await expectAllGone(plugin);
  await Promise.all(trials.map((trial) => expectConvergence(trial, rig.plugins.current)));
});

test("at every step, SIGKILL of the plugin ends a provider that will not stop", async () => {
  const { plugin, trials, outcomes } = await stall("deaf");
  await plugin.kill();
  await outcomes;
  await expectAllGone(plugin);
  for (const trial of trials) expectNothingLost(trial, "deaf");
  await Promise.all(trials.map((trial) => expectConvergence(trial, rig.plugins.current)));
});

test("after all of that, no process, socket or temporary folder is left", async () => {
  await Promise.all(Object.values(rig.plugins).map((plugin) => plugin.shutDown()));
  expect(remote.processes().filter(({ pid, folder }) => isRunning(pid) || existsSync(folder))).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
});
