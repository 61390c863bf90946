import { cpSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { pulumiProject, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const NOTES = `import { defineProvider, t } from "tfmux";
export default defineProvider({}).resource("notes_note", {
  schema: { id: t.string().computed() },
  create: () => ({ id: "first" }),
});`;

const manifest = (version) => ({
  name: "acme",
  version,
  providers: {
    random: { path: "../mes fournisseurs/été" },
    tls: { path: "../mes fournisseurs/tls" },
    notes: { import: "./notes.ts" },
  },
});
const resources = { pet: { type: "acme:random:Pet" }, note: { type: "acme:notes:Note" } };
const cache = tempFolder();

async function place(project, file, name, version) {
  cpSync(await tools.provider(name, version), project.path(`mes fournisseurs/${file}`), {
    dereference: true,
  });
}

let project;
const add = (version) => {
  project.write("infra/tfmux.yaml", manifest(version));
  return project.pulumi(["package", "add", "tfmux", "./infra/tfmux.yaml"]);
};

/** The project's files in another folder, with an empty cache. */
async function clone() {
  const other = await pulumiProject({ env: { XDG_CACHE_HOME: tempFolder().dir } });
  for (const name of ["Pulumi.yaml", "Main.yaml", "sdks", "infra", "mes fournisseurs"]) {
    cpSync(project.path(name), other.path(name), { recursive: true });
  }
  return other;
}

beforeAll(async () => {
  project = await pulumiProject({
    files: { "infra/notes.ts": NOTES },
    program: { resources },
    env: { XDG_CACHE_HOME: cache.dir },
  });
  await place(project, "été", "random", "3.1.0");
  await place(project, "tls", "tls", "4.3.0");
  await add("1.0.0");
});

test("a provider that the program does not use is never started", async () => {
  // Without its binary or the cache's copy of it, any attempt to start it would fail.
  const binary = project.path("mes fournisseurs/tls");
  rmSync(cache.path(`tfmux/pinned/${sha256(readFileSync(binary))}`), { recursive: true });
  renameSync(binary, `${binary}.away`);
  onTestFinished(() => renameSync(`${binary}.away`, binary));
  expect((await project.up()).ops).toMatchObject({ pet: "create", note: "create" });
  project.setProgram({
    resources: { ...resources, key: { type: "acme:tls:PrivateKey", properties: { algorithm: "ED25519" } } },
  });
  expect((await project.preview({ allowFailure: true })).output).toMatch(/"tls" is locked to .* is missing/);
  project.setProgram({ resources });
});

test("the SDK works in another checkout, from a subfolder, with an empty cache and no manifest", async () => {
  const other = await clone();
  rmSync(other.path("infra/tfmux.yaml"));
  const cwd = other.path("deep/er");
  mkdirSync(cwd, { recursive: true });
  expect((await other.up({ cwd })).ops).toMatchObject({ pet: "create", note: "create" });
  expect((await other.destroy({ cwd, env: { XDG_CACHE_HOME: tempFolder().dir } })).ops).toMatchObject({
    pet: "delete",
    note: "delete",
  });
});

test.runIf(LONG)("a file that has changed, with no copy in the cache, is named and not run", async () => {
  const other = await clone();
  await place(other, "été", "random", "3.9.0");
  const { output } = await other.preview({ allowFailure: true });
  expect(output).toMatch(/"random" is locked to .*été.* has changed, and the cache has no copy/);
});

test("the parameter in state still runs its own releases after their files were replaced", async () => {
  await place(project, "été", "random", "3.9.0");
  project.write(
    "infra/notes.ts",
    NOTES.replace("create:", 'delete() { throw new Error("the new code ran"); }, create:'),
  );
  await add("2.0.0");
  project.write("mes fournisseurs/été", "not a provider");
  expect((await project.destroy()).ops).toMatchObject({ pet: "delete", note: "delete" });
});
