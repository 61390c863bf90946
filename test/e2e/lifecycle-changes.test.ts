import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";

const manifest = async (providers, resources = {}) => {
  const entries = Object.entries(providers).map(async ([name, version]) => [
    name,
    { path: await (version ? tools.provider(name, version) : tools.testProvider(name)) },
  ]);
  return {
    name: "acme",
    version: "1.0.0",
    providers: Object.fromEntries(await Promise.all(entries)),
    resources,
  };
};

describe("changes to a program", () => {
  let project;
  let created;
  let preview;
  let changed;
  const program = (next) => ({
    resources: {
      file: { type: "acme:local:File", properties: { filename: "note.txt", content: next ? "new" : "old" } },
      pet: { type: "acme:random:Pet", properties: { length: next ? 3 : 2 } },
      user: { type: "acme:random:Pet", properties: { prefix: "${pet.id}" } },
      legacy: { type: "acme:random:String", properties: { length: 4, number: true } },
      set: {
        type: "acme:sdk:Blocks",
        properties: { name: "set", sets: [..."zm", ...(next ? "b" : ""), "a"].map((value) => ({ value })) },
      },
      ignored: {
        type: "acme:sdk:Attributes",
        properties: {
          name: "ignored",
          text: "mine",
          tags: { theirs: next ? "b" : "a", mine: next ? "b" : "a" },
        },
        options: { ignoreChanges: ["text", "tags.theirs"] },
      },
      named: { type: "acme:fw:Object", properties: { zone: next ? "b" : "a" } },
      ordered: { type: "acme:random:Id", properties: { byteLength: next ? 5 : 4 } },
      hidden: {
        type: "acme:fw:Object",
        properties: { name: "hidden", value: next ? { "fn::secret": "now-a-secret" } : "now-a-secret" },
      },
      rotating: { type: "acme:time:Rotating", properties: { rotationRfc3339: due } },
    },
  });
  let due;

  beforeAll(async () => {
    const rules = { random_id: { replace: "createFirst" }, time_rotating: { refreshBeforeUpdate: true } };
    project = await pulumiProject({
      manifest: await manifest({ local: "2.9.0", random: "3.9.0", time: "0.14.0", sdk: "", fw: "" }, rules),
    });
    due = `${new Date(Date.now() + 1000).toISOString().slice(0, 19)}Z`;
    project.setProgram(program(false));
    created = await project.up();
    await sleep(Date.parse(due) + 1000 - Date.now());
    project.write("remote/ignored.json", {
      ...JSON.parse(project.read("remote/ignored.json")),
      text: "theirs",
    });
    await project.refresh({ args: ["--target", created.state.resource("ignored").urn] });
    project.setProgram(program(true));
    preview = await project.preview();
    changed = await project.up();
  });
  const order = (name) =>
    changed.steps.filter((step) => step.name === name && step.op !== "replace").map(({ op }) => op);

  test("a file whose content changes is still there", () => {
    expect([changed.ops.file, project.read("note.txt")]).toEqual(["replace", "new"]);
  });

  test("a replacement and the one that it causes are both previewed, with the cause", () => {
    expect(preview.step("pet")).toMatchObject({ op: "replace", detailedDiff: { length: "update-replace" } });
    expect(preview.steps).toContainEqual(
      expect.objectContaining({ name: "user", op: "create-replacement", replaceKeys: ["prefix"] }),
    );
  });

  test("a deprecation is shown under the Pulumi name", () => {
    expect(created.warnings).toContainEqual(expect.stringMatching(/^number: .*deprecated/is));
  });

  test("a member added to a set is named at the program's index", () => {
    expect(preview.step("set").detailedDiff).toEqual({ "sets[2]": "add" });
  });

  test("ignored paths keep what the remote object has", () => {
    expect(changed.step("ignored").detailedDiff).toEqual({ "tags.mine": "update" });
    expect(JSON.parse(project.read("remote/ignored.json"))).toMatchObject({
      text: "theirs",
      tags: { theirs: "a", mine: "b" },
    });
  });

  test("a replacement deletes first, unless the name is generated or the manifest says otherwise", () => {
    expect(order("file")).toEqual(["delete-replaced", "create-replacement"]);
    for (const name of ["named", "ordered"])
      expect(order(name)).toEqual(["create-replacement", "delete-replaced"]);
    const names = [created, changed].map(({ state }) => state.resource("named").outputs.name);
    expect(names).toEqual([
      expect.stringMatching(/^named-[0-9a-f]{7}$/),
      expect.stringMatching(/^named-[0-9a-f]{7}$/),
    ]);
    expect(names[0]).not.toBe(names[1]);
  });

  test("a value that becomes secret is sealed in state, with no apply", () => {
    expect(project.checkpoint()).not.toContain("now-a-secret");
    expect(changed.state.resource("hidden").outputs.revision).toBe(
      created.state.resource("hidden").outputs.revision,
    );
  });

  test("a rotation that falls due happens without --refresh", () => {
    expect(changed.ops.rotating).toBe("create");
  });
});

test("an invalid plan is reported against the provider that made it", async () => {
  const project = await pulumiProject({ manifest: await manifest({ time: "0.9.1" }) });
  const rotating = (rotationRfc3339) => ({ type: "acme:time:Rotating", properties: { rotationRfc3339 } });
  project.setProgram({ resources: { rotating: rotating("2999-01-01T00:00:00Z") } });
  await project.up();
  const offset = { type: "acme:time:Offset", properties: { offsetYears: 10 } };
  project.setProgram({ resources: { offset, rotating: rotating("${offset.rfc3339}") } });
  const { output } = await project.preview({ allowFailure: true });
  expect(output).toMatch(/provider "time" \(.*0\.9\.1\)/);
});

test("the engine's autonaming modes apply", async () => {
  const project = await pulumiProject({ manifest: await manifest({ fw: "" }) });
  project.setProgram({ resources: { thing: { type: "acme:fw:Object" } } });
  project.setConfig({ "pulumi:autonaming": { mode: "disabled" } });
  expect((await project.preview({ allowFailure: true })).output).toMatch(/name.*a value is required/s);
  project.setConfig({ "pulumi:autonaming": { pattern: "${stack}-${name}" } });
  expect((await project.up()).state.resource("thing").id).toBe("test-thing");
});
