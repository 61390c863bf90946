import { resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { openPromise } from "yauzl";
import { pulumiProject, runCommand, tools } from "../support/index.js";

let project;
let first;

async function up() {
  const program = resolve("test/fixtures/values-program.cjs");
  return JSON.parse(
    (await runCommand(process.execPath, [program], { cwd: project.dir, env: project.env })).stdout,
  );
}

async function entries(file) {
  const names = [];
  for await (const { fileName } of (await openPromise(project.path(file))).eachEntry()) names.push(fileName);
  return names;
}

beforeAll(async () => {
  const providers = {
    fw: { path: await tools.testProvider("fw") },
    local: { path: await tools.provider("local", "2.9.0") },
  };
  project = await pulumiProject({
    files: {
      "tfmux.yaml": { name: "acme", version: "1.0.0", providers },
      "Pulumi.yaml": "name: test\nruntime: nodejs\n",
      "in/a.txt": "from a file",
    },
  });
  project.write("schema.json", (await project.tfmux(["schema"])).stdout);
  first = await up();
});

test("an asset becomes contents, a path or base64, as the attribute's name asks", () => {
  expect(["text", "path", "base64"].map((name) => project.read(`out/${name}`))).toEqual([
    "from a file",
    "from a string",
    "from a file",
  ]);
  expect(project.state().resource("path").inputs.source).toMatch(/^\.tfmux\/assets\/\w+$/);
});

test("an archive becomes a zip", async () => {
  expect(await entries("out/folder.zip")).toEqual(["a.txt"]);
  expect(await entries("out/assets.zip")).toEqual(["b.txt", "sub/a.txt"]);
});

test("inputs get Terraform's conversions, and a number given as a string is exact", () => {
  expect(JSON.parse(project.read("remote/loose.json"))).toMatchObject({ text: "5", flag: true });
  expect(project.read("remote/loose.json")).toContain("9007199254740993");
});

test("a function's result comes back, and its error names the argument", () => {
  expect(first.outputs.joined.value).toBe("a-1");
  expect(first.outputs.refused.value).toMatch(/parts: .*cannot be empty/);
});

test("an ephemeral resource is renewed while the run lasts, and then closed", () => {
  const { renewals, closed } = JSON.parse(project.read("remote/lease.json"));
  expect([renewals >= 2, closed]).toEqual([true, true]);
});

test("only what holds a changed asset changes", async () => {
  project.write("in/a.txt", "edited");
  expect((await up()).changes).toEqual({ replace: 4, same: 3 });
  expect(project.read("out/text")).toBe("edited");
});

test("a list resource finds objects, under IDs that can be read", async () => {
  for (const name of ["a1", "a2", "a3", "b1"]) project.write(`remote/${name}.json`, { id: name, name });
  const command = ["do", "--stateless", "--package", "tfmux ./tfmux.yaml", "acme:fw/object:Object"];
  const run = async (...args) => (await project.pulumi([...command, ...args])).stdout;
  const listed = JSON.parse(await run("list", "--prefix", "a", "--count", "2"));
  expect(listed.map(({ name }) => name)).toEqual(["a1", "a2"]);
  expect(JSON.parse(await run("read", listed[1].id, "--output", "json"))).toMatchObject({ name: "a2" });
});
