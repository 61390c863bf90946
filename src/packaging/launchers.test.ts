import { readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { runCommand, tempFolder } from "../../test/support/index.js";
import { writePlugin } from "./files.js";
import { launcherFiles } from "./launchers.js";

test("the POSIX launcher passes its arguments on, from any folder and through a link", async () => {
  const folder = tempFolder();
  folder.write("package.json", { type: "module" });
  const files = launcherFiles({ engine: "pulumi", executable: "pulumi-resource-acme" });
  files.set("runtime/pulumi.cjs", { content: "console.log(JSON.stringify(process.argv.slice(2)))" });
  await writePlugin(folder.path("it's a plugin"), files);
  symlinkSync(folder.path("it's a plugin/pulumi-resource-acme"), folder.path("link"));
  expect((await runCommand(folder.path("link"), ["a b", "-v=9"], { cwd: "/" })).stdout).toBe(
    '["a b","-v=9"]\n',
  );
});

test("Windows gets a silent batch file that quotes its own folder", () => {
  expect([
    ...launcherFiles({ engine: "terraform", executable: "terraform-provider-acme", launchers: ["windows"] }),
  ]).toEqual([
    [
      "terraform-provider-acme.cmd",
      { content: '@node "%~dp0runtime\\terraform.cjs" %*\r\n', executable: true },
    ],
  ]);
});

test("writing a plugin again leaves only the new files", async () => {
  const folder = tempFolder();
  await writePlugin(folder.path("plugin"), new Map([["old", { content: "" }]]));
  await writePlugin(folder.path("plugin"), new Map([["new", { content: "" }]]));
  expect(readdirSync(folder.dir, { recursive: true })).toEqual(["plugin", "plugin/new"]);
});
