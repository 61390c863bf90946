import { existsSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";

const PASSWORD = "correct-horse-battery";
const files = {
  "quirks.js": readFileSync(new URL("../fixtures/providers/quirks.js", import.meta.url), "utf8"),
};
const manifest = async (more = {}) => ({
  name: "acme",
  version: "1.0.0",
  providers: {
    odd: { import: "./quirks.js" },
    sdk: { path: await tools.testProvider("sdk") },
    fw: { path: await tools.testProvider("fw") },
  },
  ...more,
});
const odd = (member, properties = {}) => ({ type: `acme:odd:${member}`, properties });
const liar = odd("Liar", { colour: "red", password: PASSWORD, login: "admin" });
const about = (result, name) =>
  result.diagnostics
    .filter((d) => d.name === name)
    .map((d) => d.message)
    .join("\n");

describe("providers that bend the contract", () => {
  let first;
  let second;
  let plain;
  let project;
  const program = (label) => ({
    resources: {
      liar,
      over: odd("Overreporter", { zone: "a", label }),
      restless: odd("SelfChanging"),
      none: odd("NoId", { label }),
      required: odd("RequiredId", { requiredIdId: "mine", label }),
      numeric: odd("NumericId", { label }),
      empty: odd("EmptyId", { label }),
      exact: {
        type: "acme:fw:Object",
        properties: { name: "exact", secret: PASSWORD },
        options: { customTimeouts: { create: "7m" } },
      },
      timed: {
        type: "acme:sdk:Object",
        properties: { name: "timed" },
        options: { customTimeouts: { create: "7m" } },
      },
    },
  });

  beforeAll(async () => {
    project = await pulumiProject({
      files,
      manifest: await manifest({ checks: "warn" }),
      program: program("a"),
    });
    first = await project.up();
    plain = project.checkpoint();
    const { liar: _, ...rest } = program("b").resources;
    project.setProgram({ resources: rest });
    second = await project.up();
  });

  test("under `checks: warn`, an apply that contradicts its plan gets a warning with the path, and can be destroyed", () => {
    expect(about(first, "liar")).toMatch(/colour: provider "odd".*contradicts its plan.*"red".*"blue"/);
    expect(about(first, "liar")).toContain("password: provider");
    expect(first.state.resource("liar").outputs.colour).toBe("blue");
    expect(second.ops.liar).toBe("delete");
  });

  test("the sensitive value, and a copy of it, is in no output and no plain state", () => {
    expect(first.output + JSON.stringify(first.diagnostics) + plain).not.toContain(PASSWORD.slice(0, 10));
    expect(first.state.resource("liar").secrets).toEqual(
      expect.arrayContaining(["outputs.password", "outputs.login"]),
    );
  });

  test("a path that is said to force a replacement but is unchanged does not", () => {
    expect([second.ops.over, second.step("over").diffs]).toEqual(["update", ["label"]]);
  });

  test("an update that only the provider wants names its property", () => {
    expect(second.step("restless").detailedDiff).toEqual({ epoch: "update" });
  });

  test("every resource has a stable ID, apart from the provider's", () => {
    const ids = ({ state }) =>
      ["none", "required", "numeric", "empty"].map((name) => state.resource(name).id);
    expect(ids(first)).toEqual([
      expect.stringMatching(/^tfmux-\w+$/),
      "mine",
      "42",
      expect.stringMatching(/^tfmux-\w+$/),
    ]);
    expect(ids(second)).toEqual(ids(first));
    expect(second.state.resource("numeric").outputs.numericIdId).toBe(42);
  });

  test("a write-only value reaches the provider, and is in neither the outputs nor the record", () => {
    const { outputs } = first.state.resource("exact");
    expect(outputs.secretLength).toBe(PASSWORD.length);
    expect(JSON.stringify(outputs)).not.toContain(PASSWORD);
  });

  test("a number beyond 2^53 is exact in the record, and its rounding is reported", () => {
    expect(first.state.resource("exact").outputs.__tfmux).toContain("9007199254740993");
    expect(about(first, "exact")).toMatch(/serial: .*rounded/);
  });

  test("a custom timeout reaches the provider, and leaves no difference behind", () => {
    expect(first.state.resource("timed").outputs.seenTimeout).toBe("7m0s");
    expect([second.ops.timed, second.ops.exact]).toEqual(["same", "same"]);
  });
});

test("state that comes with an error is saved, however large, and so is a result that contradicts its plan", async () => {
  const object = (kind, properties) => ({ type: `acme:${kind}:Object`, properties });
  const resources = {
    liar,
    sdk: object("sdk", { name: "sdk", fail: "create" }),
    fw: object("fw", { name: "fw", fail: "create" }),
    later: object("fw", { name: "later" }),
    large: odd("Big", { size: 300_000 }),
    huge: odd("Big", { size: 3_000_000 }),
  };
  const project = await pulumiProject({
    files,
    manifest: await manifest(),
    program: { resources },
  });
  const up = () => project.up({ args: ["--continue-on-error"], allowFailure: true });
  const failed = await up();
  expect(failed.ok).toBe(false);
  expect(about(failed, "fw")).toContain("Failed on request");
  expect(failed.state.resource("liar").initErrors.join()).toContain("contradicts its plan");
  // The engine takes 4 MiB beside an error, so the larger one is saved without its text.
  const saved = ["large", "huge"].map((name) => failed.state.resource(name));
  expect(saved.map(({ outputs, initErrors }) => [outputs.text?.length, initErrors.length])).toEqual([
    [300_000, 1],
    [undefined, 1],
  ]);

  project.setProgram({
    resources: {
      sdk: object("sdk", { name: "sdk" }),
      fw: object("fw", { name: "fw" }),
      later: object("fw", { name: "later", value: "v", fail: "update" }),
    },
  });
  const retried = await up();
  expect(retried.ops).toMatchObject({ sdk: "replace", fw: "replace", later: "update" });
  expect(retried.state.resource("later")).toMatchObject({
    outputs: { value: "v" },
    initErrors: [expect.any(String)],
  });

  expect((await project.destroy()).state.resources).toEqual([]);
  expect(["sdk", "fw", "later"].filter((name) => existsSync(project.path(`remote/${name}.json`)))).toEqual(
    [],
  );
});
