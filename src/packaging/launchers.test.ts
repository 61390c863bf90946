import { readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { runCommand, tempFolder } from "../../test/support/index.js";
import { writePlugin } from "./files.js";
import { launcherFiles } from "./launchers.js";

test("the POSIX launcher passes its arguments on, from any folder and through a link", async () => {
  const folder = tempFolder();
  folder.write("package.json", { type: "module" });
  const files = launcherFiles("pulumi", "pulumi-resource-acme");
  files.set("runtime/pulumi.cjs", { content: "console.log(JSON.stringify(process.argv.slice(2)))" });
  await writePlugin(folder.path("it's a plugin"), files);
  symlinkSync(folder.path("it's a plugin/pulumi-resource-acme"), folder.path("link"));
  expect((await runCommand(folder.path("link"), ["a b", "-v=9"], { cwd: "/" })).stdout).toBe(
    '["a b","-v=9"]\n',
  );
});

test("with no Node on the PATH, it says so where engines look", async () => {
  const folder = tempFolder();
  await writePlugin(folder.path("plugin"), launcherFiles("terraform", "provider"));
  const { code, stdout } = await runCommand(folder.path("plugin/provider"), [], {
    env: { PATH: folder.dir },
    allowFailure: true,
  });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^tfmux found no node on the PATH/)]);
});

test("Windows gets a silent batch file that quotes its own folder", () => {
  const [[name, { content }]] = launcherFiles("terraform", "terraform-provider-acme", ["windows"]);
  expect([name, content.split("\r\n")[0]]).toEqual([
    "terraform-provider-acme.cmd",
    '@node "%~dp0runtime\\terraform.cjs" %*',
  ]);
});

test("writing a plugin again leaves only the new files", async () => {
  const folder = tempFolder();
  await writePlugin(folder.path("plugin"), new Map([["old", { content: "" }]]));
  await writePlugin(folder.path("plugin"), new Map([["new", { content: "" }]]));
  expect(readdirSync(folder.dir, { recursive: true })).toEqual(["plugin", "plugin/new"]);
});
