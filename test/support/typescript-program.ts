/** Turns a test's Pulumi project into one in TypeScript, with a generated SDK, that the real command line runs. */
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import ts from "typescript";
import { link } from "../../src/testing/files.js";
import { runCommand, type TestProject, tempFolder, tools } from "./index.js";

/** Makes a project one for Node, whose program is `index.js`. */
export function useNode(project: TestProject): void {
  const bin = tempFolder();
  const host = `#!/bin/sh\nexec '${process.execPath}' '${resolve("test/support/node-host.cjs")}' "$@"\n`;
  chmodSync(bin.write("pulumi-language-nodejs", host), 0o755);
  project.env.PATH = [bin.dir, project.env.PATH].join(delimiter);
  project.write("Pulumi.yaml", "name: test\nruntime: nodejs\n");
  link(resolve("node_modules"), project.path("node_modules"));
}

/** `program` imports the package from "./sdk". Call it again after an upgrade, for the new SDK. */
export async function useTypeScript(project: TestProject, program: string): Promise<void> {
  useNode(project);
  for (const name of ["Main.yaml", "sdks", "sdk"])
    rmSync(project.path(name), { recursive: true, force: true });
  project.write("package.json", { name: "test", main: "index.js" });
  project.write("index.ts", program);
  const schema = tempFolder().write("schema.json", (await project.tfmux(["schema"])).stdout);
  await runCommand(await tools.sdkGenerator(), [schema, project.path("sdk"), "nodejs"]);
  // The SDK's index relies on how TypeScript's own compiler writes exports.
  const sources = readdirSync(project.path("sdk"), { recursive: true }).map((name) => `sdk/${name}`);
  for (const name of ["index.ts", ...sources.filter((one) => one.endsWith(".ts"))])
    project.write(
      name.replace(/ts$/, "js"),
      ts.transpile(project.read(name), { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 }),
    );
}
