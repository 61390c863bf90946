import type { ChildProcess } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { faultyManifest } from "../support/faults/plugin.js";
import { createRemote, isRunning, until } from "../support/faults/remote.js";
import { mirrorProvider, pulumiProject, type TestProject, tempFolder } from "../support/index.js";
import { LONG } from "../support/long.js";

// Each has a provider of its own, so that the engine meets them all in one run.
const FAULTS = {
  exit: /status 3/,
  panic: /panic: injected panic/,
  close: /closed its connection/,
  garbage: /malformed/,
  mistyped: /size: .*number/,
  unknown: /unknown after the apply/,
  partial: /injected partial/,
};
const NAMES = [...Object.keys(FAULTS), "flood"];

const remote = createRemote(tempFolder().dir);
const temporary = tempFolder().dir;
let project: TestProject;

const secret = (value: unknown) => ({ "fn::secret": value });

function setProgram(value: string) {
  const resource = (name: string) => ({
    type: `acme:${name}/thing:Thing`,
    properties: {
      name,
      value,
      password: "MARK-password",
      token: "MARK-token",
      labels: { a: secret("MARK-label") },
    },
  });
  project.setProgram({ resources: Object.fromEntries(NAMES.map((name) => [name, resource(name)])) });
}

beforeAll(async () => {
  const env = { ...remote.env, TMPDIR: temporary, TFMUX_LOG: "trace", FAULTY_GOSSIP: "1" };
  project = await pulumiProject({ env, manifest: await faultyManifest(2, NAMES) });
});

/** Holds that state and the remote side have the same objects, and that no secret was shown or stored. */
function expectAccounted(output: string) {
  const stored = project.state().resources.flatMap(({ outputs }) => outputs.serial ?? []);
  expect(stored.sort()).toEqual(
    remote
      .objects()
      .map(({ serial }) => serial)
      .sort(),
  );
  expect([output, project.checkpoint()].join().match(/.{0,80}MARK-.{0,20}/)).toBeNull();
}

async function expectConvergence(value: string) {
  expectAccounted((await project.up()).output);
  expect(
    remote
      .objects()
      .map((object) => [object.name, object.value])
      .sort(),
  ).toEqual(NAMES.map((name) => [name, value]).sort());
}

const nothingRuns = () =>
  until("every process to end", () =>
    remote
      .processes()
      .every(({ pid, parent, folder }) => !isRunning(pid) && !isRunning(parent) && !existsSync(folder)),
  );

test("each kind of fault in a create is reported against its resource, and the next up converges", async () => {
  setProgram("one");
  for (const name of NAMES) remote.inject(name, "create", name);
  const { diagnostics, state, output } = await project.up({
    allowFailure: true,
    args: ["--continue-on-error"],
  });
  for (const [name, cause] of Object.entries(FAULTS)) {
    const errors = diagnostics.filter((item) => item.name === name && item.severity === "error");
    expect(errors.map(({ message }) => message).join(), name).toMatch(cause);
  }
  const saved = state.resources.filter(({ outputs }) => outputs.serial).map(({ name }) => name);
  expect(saved.sort()).toEqual(["flood", "mistyped", "partial", "unknown"]);
  // The others' providers never said what they had made.
  for (const object of remote.objects()) if (!saved.includes(object.name)) remote.drift(object);
  expectAccounted(output);
  await expectConvergence("one");
});

/** Starts an update, and does something to the run once the provider is in the middle of it. */
async function interrupt(
  value: string,
  [step, fault]: [string, string],
  strike: (engine: ChildProcess, plugin: number) => void,
) {
  setProgram(value);
  remote.forget("partial");
  remote.inject("partial", step, fault);
  let engine: ChildProcess | undefined;
  const args = step === "create" ? ["--replace", project.state().resource("partial").urn] : [];
  const run = project.up({ args, allowFailure: true, detached: true, onSpawn: (child) => (engine = child) });
  await remote.struck("partial");
  // The other resources finish first, so that only one is in doubt.
  await until(
    "the others",
    () =>
      project.state().resources.filter(({ outputs }) => outputs.value === value).length === NAMES.length - 1,
  );
  const plugin = remote.processes().find(({ pid }) => isRunning(pid))?.parent;
  if (!engine || !plugin) throw new Error("The run has ended.");
  strike(engine, plugin);
  const result = await run;
  await nothingRuns();
  expect(result.ok).toBe(false);
  expectAccounted(result.output);
  return result;
}

test("Ctrl-C during a long create stops the provider, and saves what it returns", async () => {
  const { state } = await interrupt("two", ["create", "hang"], (engine) =>
    process.kill(-Number(engine.pid), "SIGINT"),
  );
  expect(state.resource("partial").initErrors?.join()).toContain("injected hang");
  await expectConvergence("two");
});

test.runIf(LONG)("SIGKILL of the plugin leaves no provider, and the next up converges", async () => {
  await interrupt("three", ["update", "deaf"], (_engine, plugin) => process.kill(plugin, "SIGKILL"));
  await expectConvergence("three");
});

test.runIf(LONG)(
  "SIGKILL of the engine leaves no plugin or provider, and the next up converges",
  async () => {
    await interrupt("four", ["update", "hang"], (engine) => engine.kill("SIGKILL"));
    rmSync(project.path(".state/.pulumi/locks"), { recursive: true });
    await expectConvergence("four");
  },
);

test("each kind of fault in a delete keeps the resource, and the next destroy converges", async () => {
  for (const name of NAMES) remote.inject(name, "delete", name);
  const { state, output } = await project.destroy({ allowFailure: true, args: ["--continue-on-error"] });
  const kept = state.resources.filter(({ outputs }) => outputs.serial).map(({ name }) => name);
  expect(kept.sort()).toEqual(Object.keys(FAULTS).sort());
  expectAccounted(output + (await project.destroy()).output);
  expect(remote.objects()).toEqual([]);
  await nothingRuns();
  expect(readdirSync(temporary).filter((name) => name.startsWith("tfmux"))).toEqual([]);
});

test("real providers' sensitive and secret values are secret in every stored copy", async () => {
  await Promise.all([mirrorProvider("local", "2.9.0"), mirrorProvider("random", "3.9.0")]);
  const file = tempFolder().write("key.txt", "MARK-content");
  const lookup = { function: "acme:local/getSensitiveFile:getSensitiveFile", arguments: { filename: file } };
  const real = await pulumiProject({
    manifest: {
      name: "acme",
      version: "1.0.0",
      providers: {
        local: { source: "hashicorp/local", version: "2.9.0" },
        random: { source: "hashicorp/random", version: "3.9.0" },
      },
    },
    program: {
      resources: {
        pet: {
          type: "acme:random/pet:Pet",
          properties: { keepers: { open: "visible", key: secret("MARK-keeper") } },
        },
      },
      outputs: { content: { "fn::invoke": { ...lookup, return: "content" } }, key: "${pet.keepers.key}" },
    },
  });
  const { outputs, output } = await real.up();
  expect(outputs).toEqual({ content: "MARK-content", key: "MARK-keeper" });
  const stored = readdirSync(real.path(".state"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  expect(stored.join()).toContain("visible");
  expect([output, ...stored].join().match(/.{0,80}MARK-/)).toBeNull();
});
