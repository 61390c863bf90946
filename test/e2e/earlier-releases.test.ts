/** What each release of tfmux left in a project, on a machine that has only this release. */

import { cpSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { mirrorProvider, pulumiProject, tempFolder, terraformProject, tfmux } from "../support/index.js";
import { LONG } from "../support/long.js";

const FIXTURE = "test/fixtures/formats/project-0.1.0";
const SECOND = "test/fixtures/formats/project-0.2.0";
const SAME = { name: "same", pet: "same" };

beforeAll(() => Promise.all([mirrorProvider("random", "2.3.0"), mirrorProvider("random", "3.9.0")]));

test("the first release's stack and SDK preview empty, also with a new SDK, and refresh and destroy", async () => {
  const project = await pulumiProject();
  cpSync(FIXTURE, project.dir, { recursive: true });
  await project.importStack(project.read("stack.json"));
  expect((await project.preview()).ops).toEqual(SAME);

  await project.useManifest(project.read("tfmux.yaml"));
  const { ops, warnings } = await project.preview({ args: ["--refresh"] });
  expect([ops, warnings]).toEqual([SAME, []]);
  expect((await project.destroy()).state.resources).toEqual([]);
});

test("the second formats of the record, the history and the lock open, with what they keep", async () => {
  const project = await pulumiProject();
  cpSync(SECOND, project.dir, { recursive: true });
  await project.importStack(project.read("stack.json"));
  // That release's default, as CHANGELOG.md advises for keeping an SDK as it is.
  const manifest = parse(project.read("tfmux.yaml"));
  project.write("tfmux.yaml", { ...manifest, checks: "warn" });
  await project.tfmux(["check"]);
  await project.tfmux(["install", "--frozen", "--manifest", "other.yaml"]);
  // The pet depends on an output that the provider has dropped.
  expect((await project.preview()).ops).toEqual(SAME);
});

test.each([FIXTURE, SECOND])("the state in %s, written through a build, plans empty", async (fixture) => {
  const project = await terraformProject("tofu");
  cpSync(fixture, project.dir, { recursive: true });
  const source = "registry.opentofu.org/hashicorp/random";
  await tfmux(["build", "--for", "opentofu", "--out", project.mirror, "--address", source], {
    cwd: project.dir,
  });
  await project.useProviders({ random: { source, version: "1.0.0" } });
  const { actions, warnings, state } = await project.plan();
  expect([actions, warnings, Object.keys(state.instances).length]).toEqual([{}, [], 2]);
});

test.runIf(LONG)(
  "a resource of an `import` provider that has been edited since is deleted on a machine with no cache",
  async () => {
    const notes = readFileSync("test/fixtures/providers/notes/notes.ts", "utf8");
    const project = await pulumiProject({
      files: { "notes.ts": notes },
      manifest: readFileSync("test/fixtures/providers/notes/tfmux.yaml", "utf8"),
      program: readFileSync("test/fixtures/providers/notes/Main.yaml", "utf8"),
    });
    const created = Object.keys((await project.up()).ops);
    project.write("notes.ts", `${notes}\nglobalThis.edited = true;\n`);
    const { ops, output } = await project.destroy({ env: { XDG_CACHE_HOME: tempFolder().dir } });
    expect(ops).toEqual(Object.fromEntries(created.map((name) => [name, "delete"])));
    expect(output).toContain("It is used as it is now");
  },
);
