/** Generates a package's SDK in each language, and has that language's own tools accept it. */
import { cpSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { createFolder, link } from "../../src/testing/files.js";
import { runCommand, tempFolder, tools } from "./index.js";

const IMPORT_ALL = `
import importlib, pathlib, sys
for file in sorted(pathlib.Path(".").glob("pulumi_*/**/*.py")):
    module = importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
    hasattr(module, "_")  # A subpackage is lazy, and runs when an attribute is first asked for.
`;

const CHECKS = {
  async nodejs(dir: string) {
    link(resolve("node_modules"), join(dir, "node_modules"));
    // The generator is newer than the last Pulumi library that runs on Node 20, which lacks this one function.
    const shim =
      'import "@pulumi/pulumi";\ndeclare module "@pulumi/pulumi/runtime" { function existsResource(...args: unknown[]): never }\n';
    createFolder(dir).write("shim.d.ts", shim);
    const flags =
      "--ignoreConfig --noEmit --strict --skipLibCheck --module node16 --target es2022 --types node";
    const tsc = ["--max-old-space-size=8192", "node_modules/typescript/bin/tsc"];
    await runCommand(process.execPath, [...tsc, ...flags.split(" "), "index.ts", "shim.d.ts"], { cwd: dir });
  },
  async python(dir: string) {
    // The SDK asks for its own version, as if pip had installed it.
    const name = readdirSync(dir).find((entry) => entry.startsWith("pulumi_"));
    createFolder(dir).write(`${name}-1.0.0.dist-info/METADATA`, `Name: ${name}\nVersion: 1.0.0\n`);
    await runCommand(await tools.pulumiPython(), ["-W", "error::SyntaxWarning", "-c", IMPORT_ALL], {
      cwd: dir,
    });
  },
  async go(dir: string, isHuge: boolean) {
    // The generator's own module has the release of Pulumi's library that it writes for.
    const root = join(dir, readdirSync(dir).find((name) => !name.includes(".")) ?? "");
    for (const name of ["go.mod", "go.sum"]) cpSync(join("tools/go/pulumi", name), join(root, name));
    const module = /"(\S+)\/internal"/.exec(
      (await runCommand("grep", ["-rhm1", '/internal"', root])).stdout,
    )?.[1];
    const options = { cwd: root, env: { CGO_ENABLED: "0", GOGC: "100" } };
    await runCommand("go", ["mod", "edit", `-module=${module}`], options);
    // All of AWS is one Go package, whose machine code takes over 14 GiB to make. `vet` stops after checking types.
    await runCommand("go", isHuge ? ["vet", "-atomic", "./..."] : ["build", "./..."], options);
  },
};

export const LANGUAGES = Object.keys(CHECKS) as (keyof typeof CHECKS)[];

/** Rejects with the compiler's words. Gives the generator's warnings. */
export async function compileSdk(
  schemaFile: string,
  language: keyof typeof CHECKS,
  isHuge = false,
): Promise<string> {
  const { dir } = tempFolder();
  const { stderr } = await runCommand(await tools.sdkGenerator(), [schemaFile, dir, language]);
  await CHECKS[language](dir, isHuge);
  return stderr;
}
