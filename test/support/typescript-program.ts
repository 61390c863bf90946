/** Turns a test's Pulumi project into one in TypeScript, with a generated SDK, that the real command line runs. */
import { chmodSync, rmSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { build } from "esbuild";
import { link } from "../../src/testing/files.js";
import { runCommand, type TestProject, tempFolder, tools } from "./index.js";

/** `program` imports the package from "./sdk". Call it again after an upgrade, for the new SDK. */
export async function useTypeScript(project: TestProject, program: string): Promise<void> {
  const bin = tempFolder();
  const host = `#!/bin/sh\nexec '${process.execPath}' '${resolve("test/support/node-host.cjs")}' "$@"\n`;
  chmodSync(bin.write("pulumi-language-nodejs", host), 0o755);
  project.env.PATH = [bin.dir, project.env.PATH].join(delimiter);
  for (const name of ["Main.yaml", "sdks", "sdk"])
    rmSync(project.path(name), { recursive: true, force: true });
  project.write("Pulumi.yaml", "name: test\nruntime: nodejs\n");
  project.write("index.ts", program);
  link(resolve("node_modules"), project.path("node_modules"));
  const schema = bin.write("schema.json", (await project.tfmux(["schema"])).stdout);
  await runCommand(await tools.sdkGenerator(), [schema, project.path("sdk"), "nodejs"]);
  await build({
    entryPoints: [project.path("index.ts")],
    outfile: project.path("index.js"),
    bundle: true,
    platform: "node",
    packages: "external",
    logLevel: "silent",
  });
}
