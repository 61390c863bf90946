import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readLock, readTerraformLock } from "../../src/install/index.js";
import { mirrorProvider, runCommand, sharedEnv, tempFolder, tfmux, tools } from "../support/index.js";

test("writes a manifest from arguments, with a schema for editors, and never overwrites unasked", async () => {
  const folder = tempFolder();
  const init = (...args: string[]) =>
    tfmux(["init", "--manifest", "sub/tfmux.yaml", ...args], { cwd: folder.dir, allowFailure: true });
  await init(
    "--name",
    "acme",
    "hashicorp/random@>= 3.1, < 4",
    "old=hashicorp/random@3.10",
    "./bin/terraform-provider-tls_v4.3.0",
    "./sub/notes.ts",
  );
  const text = folder.read("sub/tfmux.yaml");
  expect(parse(text)).toEqual({
    name: "acme",
    version: "1.0.0",
    providers: {
      random: { source: "hashicorp/random", version: ">= 3.1, < 4" },
      old: { source: "hashicorp/random", version: "3.10" },
      tls: { path: "../bin/terraform-provider-tls_v4.3.0" },
      notes: { import: "./notes.ts" },
    },
  });
  expect(text).toMatch(/^# yaml-language-server: \$schema=\.\/tfmux\.schema\.json\n/);
  expect(JSON.parse(folder.read("sub/tfmux.schema.json")).required).toContain("providers");

  expect((await init("hashicorp/tls")).stderr).toMatch(/exists.*--force/);
  expect(folder.read("sub/tfmux.yaml")).toBe(text);
});

test.each([
  [[], /Give one of/],
  [["hashicorp/random", "3.9.0"], /hashicorp\/random@3\.9\.0/],
  [["a/random", "b/random"], /Two providers are named "random"/],
  [["--name", "my package", "a/b"], /`name`: expected .* letter/],
  [["--from-lock"], /Cannot read \.terraform\.lock\.hcl/],
])("refuses %j, and writes nothing", async (args, message) => {
  const folder = tempFolder();
  const { code, stderr } = await tfmux(["init", ...args], { cwd: folder.dir, allowFailure: true });
  expect([code, stderr, existsSync(folder.path("tfmux.yaml"))]).toEqual([
    1,
    expect.stringMatching(message),
    false,
  ]);
});

test("starts from OpenTofu's lock, and stays on its release until --upgrade", async () => {
  await mirrorProvider("random", "3.1.0");
  await mirrorProvider("random", "3.9.0");
  const folder = tempFolder();
  const cwd = folder.dir;
  for (const version of ["3.1.0", "~> 3.1"]) {
    folder.write("main.tf.json", {
      terraform: { required_providers: { random: { source: "hashicorp/random", version } } },
    });
    await runCommand(await tools.tofu(), ["init"], { cwd, env: sharedEnv() });
  }
  // OpenTofu rewrites the constraint only when it changes something else.
  folder.write(
    ".terraform.lock.hcl",
    folder.read(".terraform.lock.hcl").replace(/(constraints = )".*"/, '$1"~> 3.1"'),
  );

  const [, advised] = /^ +tfmux (build .*)$/m.exec((await tfmux(["init", "--from-lock"], { cwd })).stdout);
  expect(await tfmux(advised.split(" "), { cwd })).toMatchObject({
    stdout: expect.stringMatching(
      /^Built registry.opentofu.org\/hashicorp\/random 1.0.0-tfmux.1 .*`tofu init/s,
    ),
    stderr: "",
  });
  expect((await tfmux(["install", "--frozen"], { cwd })).stdout).toMatch(
    /random +registry\.opentofu\.org\/hashicorp\/random +3\.1\.0\n/,
  );
  expect(readLock({ lockFile: folder.path("tfmux.lock.json") }).get("random")).toEqual(
    readTerraformLock(folder.path(".terraform.lock.hcl"))[0]?.pin,
  );

  const { stdout } = await tfmux(["install", "--upgrade", "random", "--json"], { cwd });
  expect(JSON.parse(stdout).providers).toMatchObject([
    { name: "random", version: "3.9.0", previousVersion: "3.1.0" },
  ]);
});
