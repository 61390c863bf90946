import { chmodSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { platformName } from "../../src/install/index.js";
import { terraformProject, tfmux } from "../support/index.js";

test("a provider with no identity schemas serves the function that it adds, and a value too deep to store is refused", async () => {
  const project = await terraformProject("tofu");
  const outfile = project.path("late.mjs");
  const js =
    '#!/usr/bin/env node\nconst require = process.getBuiltinModule("module").createRequire(import.meta.url);';
  const entryPoints = [resolve("test/fixtures/providers/late.ts")];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["esbuild"],
    banner: { js },
  });
  chmodSync(outfile, 0o755);
  project.write("tfmux.yaml", {
    name: "late",
    version: "1.0.0",
    providers: { late: { path: "./late.mjs" } },
  });
  await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--platform", platformName()], {
    cwd: project.dir,
  });
  await project.useProviders({ late: { source: "tfmux.local/local/late", version: "1.0.0" } });
  const nested = (depth) =>
    project.setConfig(`
      provider "late" { greeting = "hello" }
      resource "late_box" "deep_${depth}" { content = jsondecode("${"[".repeat(depth)}1${"]".repeat(depth)}") }
      output "said" { value = provider::late::hello("you") }`);

  nested(250);
  expect((await project.apply()).state.outputs).toEqual({ said: "hello you" });
  nested(256);
  const refused = await project.apply({ allowFailure: true });
  expect(refused.errors).toEqual([expect.stringContaining("could not be stored and read again")]);
  expect(Object.keys(refused.state.instances)).toEqual(["late_box.deep_250"]);
});
