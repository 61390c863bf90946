import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { mirrorProvider, pulumiProject, runCommand, tempFolder, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const NOTES = `
import { defineProvider, t } from "tfmux";
export default defineProvider({}).resource("notes_note", {
  schema: { text: t.string().required(), size: t.number().computed() },
  create: ({ config }) => ({ size: config.text.length }),
  read: () => ({}),
  delete() {},
});
`;

/** A checkout with a provider of each kind. */
async function checkout() {
  const folder = tempFolder();
  folder.write("notes.js", NOTES);
  copyFileSync(await tools.provider("tls", "4.3.0"), folder.path("terraform-provider-tls"));
  folder.write("tfmux.yaml", {
    name: "acme",
    version: "1.2.3",
    providers: {
      random: { source: "hashicorp/random", version: "3.9.0" },
      tls: { path: "./terraform-provider-tls" },
      notes: { import: "./notes.js" },
    },
  });
  const build = (out: string, allowFailure = false) =>
    tfmux(["build", "--for", "pulumi", "--out", out], { cwd: folder.dir, allowFailure });
  return { ...folder, build };
}

/** Each file's path, mode and digest. */
function listing(dir: string) {
  return readdirSync(dir, { recursive: true, encoding: "utf8" })
    .sort()
    .filter((name) => statSync(join(dir, name)).isFile())
    .map((name) => `${name} ${statSync(join(dir, name)).mode} ${sha256(readFileSync(join(dir, name)))}`);
}

const plugin = tempFolder().path("plugin");

beforeAll(async () => {
  await mirrorProvider("random", "3.9.0");
  const source = await checkout();
  await source.build(plugin);
  rmSync(source.dir, { recursive: true });
});

test("another checkout builds the same bytes, again and again, and records what it published", async () => {
  const source = await checkout();
  for (const _ of ["with no history", "over the earlier build"]) {
    await source.build("out");
    expect(listing(source.path("out"))).toEqual(listing(plugin));
  }
  expect(source.read("tfmux.history.json")).toContain("acme:notes/note:Note");
  expect(source.read("tfmux.lock.json")).toContain("3.9.0");
});

test("a folder with other files in it is left as it is, and nothing is recorded as published", async () => {
  const source = await checkout();
  source.write("project/package.json", "{}");
  expect((await source.build("project", true)).stderr).toMatch(/holds package\.json.*new or empty folder/);
  expect(readdirSync(source.path("project"))).toEqual(["package.json"]);
  expect(readdirSync(source.dir)).not.toContain("tfmux.history.json");
});

/** An inline program, because the YAML host needs a newer engine than 3.125. It runs `up` twice. */
const PROGRAM = `
const pulumi = require(${JSON.stringify(createRequire(import.meta.url).resolve("@pulumi/pulumi"))});
const declare = (type, props) => new pulumi.CustomResource("acme:" + type, "it", props, { version: "1.2.3" });
async function program() {
  const pet = declare("random/pet:Pet", {});
  const key = declare("tls/privateKey:PrivateKey", { algorithm: "ED25519", privateKeyPem: undefined });
  const note = declare("notes/note:Note", { text: pet.id, size: undefined });
  return { pet: pet.id, size: note.size, pem: key.privateKeyPem };
}
(async () => {
  const stack = await pulumi.automation.LocalWorkspace.selectStack({ projectName: "test", stackName: "test", program }, { workDir: "." });
  const { outputs } = await stack.up();
  const again = (await stack.up()).summary.resourceChanges;
  console.log(JSON.stringify({ outputs, again }));
})();
`;

test("Pulumi installs it, and a YAML program uses it, with no tfmux, manifest or cache", async () => {
  const project = await pulumiProject({
    home: "empty",
    env: { XDG_CACHE_HOME: tempFolder().dir },
    program: {
      resources: {
        pet: { type: "acme:random/pet:Pet" },
        key: { type: "acme:tls/privateKey:PrivateKey", properties: { algorithm: "ED25519" } },
        note: { type: "acme:notes/note:Note", properties: { text: "${pet.id}" } },
      },
    },
  });
  await project.pulumi(["plugin", "install", "resource", "acme", "1.2.3", "--file", plugin]);
  const { state } = await project.up();
  expect(state.resource("note").outputs.size).toBe(state.resource("pet").id?.length);
  expect(state.resource("key").outputs.privateKeyPem).toContain("PRIVATE KEY");
  expect(project.checkpoint()).not.toContain("PRIVATE KEY");
  expect((await project.destroy()).ops).toMatchObject({ pet: "delete", key: "delete", note: "delete" });
});

test.runIf(LONG)("so does Pulumi 3.125, which has no parameterized packages", async () => {
  const project = await pulumiProject({
    home: "empty",
    pulumi: await tools.oldPulumi(),
    files: { "program.cjs": PROGRAM },
  });
  expect((await project.pulumi(["version"])).stdout).toContain("3.125");
  await project.pulumi(["plugin", "install", "resource", "acme", "1.2.3", "--file", plugin]);
  const { stdout } = await runCommand(process.execPath, ["program.cjs"], {
    cwd: project.dir,
    env: project.env,
  });
  const { outputs, again } = JSON.parse(stdout);
  expect(outputs.size.value).toBe(outputs.pet.value.length);
  expect(outputs.pem).toEqual({ value: expect.stringContaining("PRIVATE KEY"), secret: true });
  expect(again).toEqual({ same: 4 });
  expect((await project.pulumi(["destroy", "--stack=test", "--yes", "--skip-preview"])).stdout).toContain(
    "4 deleted",
  );
});
