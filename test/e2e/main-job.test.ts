import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { pulumiProject, tools } from "../support/index.js";

test("a protocol 5 and a protocol 6 provider, as one package, through a resource's whole life", async () => {
  const providers = {
    sdk: { path: await tools.testProvider("sdk") },
    fw: { path: await tools.testProvider("fw") },
  };
  const project = await pulumiProject({ manifest: { name: "acme", version: "1.0.0", providers } });
  const program = (properties, more = {}) => {
    const each = (make) => Object.fromEntries(["sdk", "fw"].map((kind) => [kind, make(kind)]));
    const resources = each((kind) => ({
      type: `acme:${kind}/object:Object`,
      properties: { name: kind, ...properties },
    }));
    project.setProgram({ resources, ...more });
  };
  const both = (op) => ({ sdk: op, fw: op });
  const remote = () => ["sdk", "fw"].map((name) => JSON.parse(project.read(`remote/${name}.json`)));

  program({ value: "one" });
  const preview = await project.preview();
  expect(preview.ops).toEqual(both("create"));
  expect(JSON.stringify(preview.steps)).not.toContain("__meta");
  expect(existsSync(project.path("remote"))).toBe(false);
  expect((await project.up()).state.resource("fw")).toMatchObject({ id: "fw", outputs: { value: "one" } });

  program({ value: "two" });
  const updated = await project.up();
  expect(updated.ops).toEqual(both("update"));
  expect(updated.step("fw").detailedDiff).toEqual({ value: "update" });
  expect(remote()).toMatchObject([{ value: "two" }, { value: "two" }]);
  expect(project.read("remote/fw.json")).toContain("9007199254740993");

  // Both objects are named by a file, so creating first would delete what was just made.
  program({ value: "two", zone: "b" });
  const replaced = await project.up();
  expect(replaced.ops).toEqual(both("replace"));
  expect(replaced.step("fw").detailedDiff).toEqual({ zone: "add-replace" });
  expect(remote()).toMatchObject([{ zone: "b" }, { zone: "b" }]);

  const lookup = (kind) => ({
    "fn::invoke": {
      function: `acme:${kind}/getObject:getObject`,
      arguments: { name: kind },
      return: "value",
    },
  });
  program({ value: "two", zone: "b" }, { outputs: { sdk: lookup("sdk"), fw: lookup("fw") } });
  const looked = await project.up();
  expect([looked.ops, looked.outputs]).toEqual([both("same"), both("two")]);

  program({ value: "two", zone: "b" });
  rmSync(project.path("remote"), { recursive: true });
  expect((await project.refresh()).ops).toEqual(both("delete"));
  expect((await project.up()).ops).toEqual(both("create"));

  expect((await project.destroy()).state.resources).toEqual([]);
  expect(["sdk", "fw"].filter((name) => existsSync(project.path(`remote/${name}.json`)))).toEqual([]);
});
