import { existsSync, readFileSync, rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import type { PulumiResult } from "../../src/testing/index.js";
import { providerSource } from "../fixtures/naming/sources.js";
import type { Spec } from "../fixtures/naming/spec.js";
import { mirrorProvider, pulumiProject, type TestProject, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const [A, B, C] = ["acme:local/file:File", "acme:files/text:Text", "acme:disk/note:Note"];
const pet = { type: "acme:random/pet:Pet" };
const file = (project: TestProject, type: string, name: string) => ({
  type,
  properties: { filename: project.path(`${name}.txt`), content: name },
});
const acme = async (more: object = {}) => ({
  name: "acme",
  version: "1.0.0",
  providers: {
    first: { path: await tools.provider("random", "3.9.0") },
    second: { path: await tools.provider("local", "2.9.0") },
  },
  ...more,
});
const CHECKPOINT = ".state/.pulumi/stacks/test/test.json";

describe("a type of the second provider goes from A to B to C", () => {
  const stacks = { atA: "", atB: "" };
  let project: TestProject;
  let onOldToken: PulumiResult;
  let onBothTokens: PulumiResult;
  const rename = async (token: string, version: string) =>
    project.useManifest(await acme({ version, resources: { local_file: { token } } }));
  const preview = async (stack: string, type: string) => {
    project.write(CHECKPOINT, stack);
    project.setProgram({ resources: { pet, note: file(project, type, "note") } });
    return (await project.preview()).ops;
  };

  beforeAll(async () => {
    project = await pulumiProject({ manifest: await acme() });
    project.setProgram({ resources: { pet, note: file(project, A, "note") } });
    await project.up();
    stacks.atA = project.checkpoint();

    await rename(B, "1.1.0");
    onOldToken = await project.preview();
    const [note, viaOld, viaNew] = [
      file(project, B, "note"),
      file(project, A, "old"),
      file(project, B, "new"),
    ];
    project.setProgram({ resources: { pet, note, viaOld, viaNew } });
    onBothTokens = await project.up();
    stacks.atB = project.checkpoint();
    await rename(C, "1.2.0");
  });

  test("a program that keeps the old token previews no change", () => {
    expect(onOldToken.ops).toEqual({ pet: "same", note: "same" });
  });

  test("old and new tokens both reach that provider under the upstream name", () => {
    expect(onBothTokens.ops).toEqual({ pet: "same", note: "same", viaOld: "create", viaNew: "create" });
    expect([project.read("old.txt"), project.read("new.txt")]).toEqual(["old", "new"]);
  });

  test("stacks left at A and at B do not change", async () => {
    if (LONG) expect(await preview(stacks.atA, C)).toEqual({ pet: "same", note: "same" });
    expect(await preview(stacks.atB, C)).toEqual({
      pet: "same",
      note: "same",
      viaOld: "delete",
      viaNew: "delete",
    });
  });

  test.runIf(LONG)("nor does a stack at A whose program stayed at B", async () => {
    expect(await preview(stacks.atA, B)).toEqual({ pet: "same", note: "same" });
  });

  test("after the next major the old tokens are gone, and a stack at A still does not change", async () => {
    await rename(C, "2.0.0");
    const { resources = {} }: Spec = JSON.parse((await project.tfmux(["schema"])).stdout);
    expect([A, B, C].map((token) => token in resources)).toEqual([false, false, true]);
    expect(await preview(stacks.atA, C)).toEqual({ pet: "same", note: "same" });
  });
});

test("a dropped type is refreshed and deleted, also when its provider is dropped", async () => {
  const manifest = await acme();
  const project = await pulumiProject({ manifest });
  const [kept, lost] = [file(project, A, "kept"), file(project, A, "lost")];
  project.setProgram({
    resources: { pet, dropped: { type: "acme:random/id:Id", properties: { byteLength: 2 } }, kept, lost },
  });
  await project.up();

  const parameter = (): string => {
    const provider = project.state().resources.find(({ type }) => type === "pulumi:providers:acme");
    return String(Object(provider?.inputs.__internal).parameterization);
  };
  const providers = { first: manifest.providers.first };
  await project.useManifest({ ...manifest, providers, resources: { random_id: { exclude: true } } });
  project.setProgram({ resources: { pet } });

  // The stack as an `up` leaves it that is stopped before its deletes: only the new package can reach them.
  const { parameterization }: Spec = JSON.parse((await project.tfmux(["schema"])).stdout);
  project.write(CHECKPOINT, project.checkpoint().replaceAll(parameter(), parameterization?.parameter ?? ""));
  expect(atob(parameter())).toContain('"retired"');

  rmSync(project.path("lost.txt"));
  const names = (await project.refresh()).state.resources.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["kept", "dropped"]));
  expect(names).not.toContain("lost");

  expect((await project.up()).ops).toEqual({ pet: "same", kept: "delete", dropped: "delete" });
  expect(existsSync(project.path("kept.txt"))).toBe(false);
});

test.runIf(LONG)(
  "previousTokens adopts another package's resources, and one-item flips keep programs working",
  async () => {
    const source = (a: string, b: string) => providerSource({ x_a: `rule: ${a}`, x_b: `rule: ${b}` });
    const [limited, many, single] = ['"list", port, { maxItems: 1 }', '"list", port', '"single", port'].map(
      (rest) => `t.block(${rest.replace("port", "{ port: t.number() }")})`,
    ) as [string, string, string];
    const providers = { x: { import: "./x.js" } };
    const program = (name: string) => ({
      resources: {
        a: { type: `${name}:x/a:A`, properties: { rule: { port: 80 } } },
        b: { type: `${name}:x/b:B`, properties: { rules: [{ port: 443 }] } },
      },
      outputs: { a: "${a.rule.port}", b: "${b.rules[0].port}" },
    });
    const project = await pulumiProject({
      files: { "x.js": source(limited, many) },
      manifest: { name: "other", version: "1.0.0", providers },
      program: program("other"),
    });
    await project.up();

    rmSync(project.path("tfmux.history.json"));
    const resources = { x_a: { previousTokens: ["other:x/a:A"] }, x_b: { previousTokens: ["other:x/b:B"] } };
    const manifest = { name: "acme", version: "1.0.0", providers, resources };
    await project.useManifest(manifest);
    project.write("x.js", source(many, single));
    await project.useManifest(manifest);
    project.setProgram(program("acme"));
    const { ops, outputs } = await project.up();
    expect(outputs).toEqual({ a: 80, b: 443 });
    // The state of `b` changes its shape, which the engine may save as an update.
    expect(ops).toEqual({ a: "same", b: expect.stringMatching(/^(same|update)$/) });
  },
);

test.runIf(LONG)(
  "the example renames as its README says, and check fails until the rename is recorded",
  async () => {
    await mirrorProvider("random", "3.9.0");
    const [manifest = "", program = "", readme = ""] = ["tfmux.yaml", "Main.yaml", "README.md"].map((name) =>
      readFileSync(`examples/renaming/${name}`, "utf8"),
    );
    const project = await pulumiProject({ manifest, program });
    const { outputs } = await project.up();

    const renamed = manifest + /```yaml\n(.*?) *```/s.exec(readme)?.[1]?.replace(/^ {3}/gm, "");
    project.write("tfmux.yaml", renamed);
    const stale = await project.tfmux(["check"], { allowFailure: true });
    expect(stale.code).toBe(1);
    expect(stale.stderr).toContain("resources.random_pet now has the token acme:names/pet:Pet");
    await project.useManifest(renamed);
    expect((await project.tfmux(["check"])).stdout).toContain("is valid");

    project.setProgram(program.replace("random/pet", "names/pet"));
    expect(await project.up()).toMatchObject({ ops: { pet: "same" }, outputs });
  },
);
