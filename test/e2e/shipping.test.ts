import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { VERSION } from "../../src/base/index.js";
import { type Registry, startRegistry, zip } from "../registry/index.js";
import { HERE } from "../registry/scene.js";
import { pulumiProject, runCommand, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const checkout = tempFolder();
const packed = tempFolder();
const tarball = packed.path(`tfmux-${VERSION}.tgz`);
const devTool = (name: string) => resolve("node_modules/.bin", name);
let registry: Registry;

beforeAll(async () => {
  // The work tree as a repository of its own, so that nothing ignored or already built can help.
  const { stdout } = await runCommand("git", [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  for (const file of stdout.split("\0").filter(existsSync)) cpSync(file, checkout.path(file));
  const identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Test"]]) {
    await runCommand("git", args, { cwd: checkout.dir });
  }
  symlinkSync(resolve("node_modules"), checkout.path("node_modules"));
  await runCommand("npm", ["pack", "--pack-destination", packed.dir], { cwd: checkout.dir });

  registry = await startRegistry();
  for (const version of ["3.1.0", "3.9.0"]) {
    const binary = readFileSync(await tools.provider("random", version));
    await registry.publish("hashicorp/random", version, {
      [HERE]: await zip({ "terraform-provider-random": binary }),
    });
  }
});
afterAll(() => registry?.close());

const NOTES = `
import { defineProvider, t } from "tfmux";
export default defineProvider({}).dataSource("notes_node", {
  schema: { version: t.string().computed() },
  read: () => ({ version: process.version }),
});
`;

const manifest = (passwordFrom: string) => ({
  name: "acme",
  version: "1.0.0",
  providers: {
    old: { source: "hashicorp/random", version: "3.1.0" },
    new: { source: "hashicorp/random", version: "~> 3.9" },
    notes: { import: "./notes.ts" },
  },
  resources: { "random_*": { provider: "new" }, random_password: { provider: passwordFrom } },
});

/** Installs tfmux into a new project, and upgrades a password in place there, all under the given Node. */
async function mainJob(spec: string, node: string) {
  const env = {
    PATH: [dirname(node), process.env.PATH].join(delimiter),
    TF_CLI_CONFIG_FILE: tempFolder().write("cli.tfrc", registry.asDefault),
    SSL_CERT_FILE: registry.caFile,
    XDG_CACHE_HOME: tempFolder().dir,
  };
  const files = { "package.json": { private: true, type: "module" }, "notes.ts": NOTES };
  const project = await pulumiProject({ home: "empty", env, files });
  await runCommand("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", spec], {
    cwd: project.dir,
  });
  await runCommand(project.path("node_modules/.bin/tfmux"), ["plugin", "install"], { env: project.env });

  await project.useManifest(manifest("old"));
  project.setProgram({
    resources: { password: { type: "acme:random/password:Password", properties: { length: 12 } } },
    outputs: { node: { "fn::invoke": { function: "acme:notes/getNode:getNode", return: "version" } } },
  });
  const created = await project.up();
  await project.useManifest(manifest("new"));
  const upgraded = await project.up();

  expect(upgraded.ops.password).toBe("update");
  const [before, after] = [created, upgraded].map(({ state }) => state.resource("password").outputs);
  expect(before?.bcryptHash).toBeUndefined();
  expect(after).toMatchObject({ result: before?.result, bcryptHash: expect.stringMatching(/^\$2/) });
  expect([...created.warnings, ...upgraded.warnings]).toEqual([]);
  return { project, node: upgraded.outputs.node };
}

test("the packed files pass publint, and their types resolve", async () => {
  expect((await runCommand(devTool("publint"), ["--strict", tarball])).stdout).toContain("All good");
  const attw = await runCommand(devTool("attw"), [tarball, "--profile", "esm-only", "--no-definitely-typed"]);
  expect(attw.stdout).toContain('"tfmux/testing"');
});

test("installed from `npm pack`, it runs the main job on the Node LTS, and the library loads and type-checks", async () => {
  const lts = await tools.nodeLts();
  const { project, node } = await mainJob(tarball, lts);
  expect(node).toBe((await runCommand(lts, ["--version"])).stdout.trim());

  const cwd = project.dir;
  project.write(
    "use.js",
    'import * as a from "tfmux"; import * as b from "tfmux/testing"; console.log(Object.keys({ ...a, ...b }));',
  );
  expect((await runCommand(process.execPath, ["use.js"], { cwd })).stdout).toMatch(/createPulumiProject/);
  const flags = "--noEmit --strict --allowJs --module nodenext --target es2023 --types node";
  await runCommand(devTool("tsc"), [...flags.split(" "), "notes.ts", "use.js"], { cwd });

  await runCommand(project.path("node_modules/.bin/tfmux"), ["init", "-m", "other.yaml", "hashicorp/tls"], {
    cwd,
  });
  const [, schema = ""] = /\$schema=(.*)/.exec(project.read("other.yaml")) ?? [];
  expect([schema, JSON.parse(project.read(schema)).title]).toEqual([
    "./node_modules/tfmux/dist/tfmux.schema.json",
    "tfmux manifest",
  ]);
});

if (LONG)
  test("installed from a git URL, it runs the main job", async () => {
    const { node } = await mainJob(`git+${pathToFileURL(checkout.dir)}`, process.execPath);
    expect(node).toBe(process.version);
  });
