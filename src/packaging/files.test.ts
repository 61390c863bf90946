import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../test/support/index.js";

test("Ctrl-C while a plugin is being written leaves the earlier one, and nothing else", async () => {
  const folder = tempFolder();
  folder.write("out/plugin/earlier", "");
  // Nothing ever writes to this pipe, so copying it never ends.
  execFileSync("mkfifo", [folder.path("pipe")]);
  const script = `
    import { writePlugin } from ${JSON.stringify(new URL("./files.ts", import.meta.url))};
    const [dir, copyOf] = process.argv.slice(1);
    await writePlugin(dir, new Map([["first", { content: "" }], ["second", { content: { copyOf } }]]));`;
  const args = [
    "--import=tsx",
    "--input-type=module",
    "-e",
    script,
    folder.path("out/plugin"),
    folder.path("pipe"),
  ];
  const child = spawn(process.execPath, args, { stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const listing = () => readdirSync(folder.path("out"), { recursive: true, encoding: "utf8" }).sort();

  await vi.waitUntil(() => listing().some((path) => path.endsWith("first")), 60_000);
  child.kill("SIGINT");
  expect([await once(child, "exit"), listing()]).toEqual([
    [null, "SIGINT"],
    ["plugin", "plugin/earlier"],
  ]);
});
