/** Builds on a runner that has no Node, no network and no home. */

import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { startRegistry } from "../registry/index.js";
import { HERE } from "../registry/scene.js";
import {
  mirrorProvider,
  pulumiProject,
  runCommand,
  sharedEnv,
  tempFolder,
  tfmux,
  tools,
} from "../support/index.js";
import { LONG } from "../support/long.js";

const CARRY = ["--self-contained", "--node", `${HERE}=${process.execPath}`];
const manifest = (version) => ({
  name: "acme",
  version,
  providers: { random: { source: "hashicorp/random", version: "3.9.0" }, notes: { import: "./notes.ts" } },
});
const NOTES = readFileSync("test/fixtures/providers/notes/notes.ts", "utf8");

/** Nothing can be made beneath a file, even by root. */
function bareRunner() {
  const file = tempFolder().write("file", "");
  return { PATH: "", HOME: join(file, "home"), XDG_CACHE_HOME: undefined, TF_CLI_CONFIG_FILE: undefined };
}

beforeAll(() => mirrorProvider("random", "3.9.0"));

test("an engine installs a zipped build from a static HTTPS host, and runs it", async () => {
  const folder = tempFolder();
  folder.write("notes.ts", NOTES);
  const build = (version, out, ...more) => {
    folder.write("tfmux.yaml", manifest(version));
    const args = ["build", "--for", "opentofu", "--zip", "--out", out, "--address", "example.com/acme/acme"];
    return (env) => tfmux([...args, ...more], { cwd: folder.dir, env });
  };
  const site = (out) => {
    const dir = folder.path(`${out}/example.com/acme/acme`);
    return new Map(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name))]));
  };
  await build("1.0.0", "site", "--platform", "darwin_arm64")({ TZ: "Asia/Tokyo" });
  await build("1.0.0", "again", "--platform", "darwin_arm64")({ TZ: "UTC" });
  const digests = (out) => [...site(out)].map(([name, bytes]) => [name, sha256(bytes)]);
  expect(digests("site")).toEqual(digests("again"));
  // Zipping a whole Node takes long, and the next test runs a self-contained build in any case.
  expect((await build("1.1.0", "site", ...(LONG ? CARRY : ["--platform", HERE]))({})).stdout).toMatch(
    /^Built \S+ 1\.1\.0 for \w+\..*network_mirror/s,
  );
  expect(Object.keys(JSON.parse(site("site").get("index.json")).versions)).toEqual(["1.0.0", "1.1.0"]);

  const host = await startRegistry();
  onTestFinished(() => host.close());
  for (const [name, bytes] of site("site"))
    host.documents.set(`/mirror/acme/acme/${name}`, name.endsWith(".json") ? JSON.parse(bytes) : bytes);
  for (const engine of LONG ? [await tools.tofu(), await tools.terraform()] : [await tools.tofu()]) {
    const root = tempFolder();
    root.write("main.tf.json", {
      terraform: { required_providers: { random: { source: "example.com/acme/acme" } } },
      resource: { random_pet: { a: {} } },
    });
    const config = root.write(
      "cli.tfrc",
      `provider_installation {\n  network_mirror { url = "${host.url}/mirror/" }\n}\n`,
    );
    const env = { ...(LONG ? bareRunner() : sharedEnv()), CHECKPOINT_DISABLE: "1" };
    await runCommand(engine, ["init"], {
      cwd: root.dir,
      env: { ...env, TF_CLI_CONFIG_FILE: config, SSL_CERT_FILE: host.caFile },
    });
    const { stdout } = await runCommand(engine, ["apply", "-auto-approve", "-no-color"], {
      cwd: root.dir,
      env,
    });
    expect(stdout).toContain("1 added");
  }
});

test("a self-contained Pulumi plugin is the same each time, and needs neither Node nor the cache", async () => {
  const project = await pulumiProject({
    home: "empty",
    files: { "tfmux.yaml": manifest("1.0.0"), "notes.ts": NOTES },
  });
  const digests = (dir) =>
    readdirSync(project.path(dir), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => sha256(readFileSync(join(entry.parentPath, entry.name))));
  for (const out of LONG ? ["plugin", "again"] : ["plugin"])
    await project.tfmux(["build", "--for", "pulumi", "--out", out, ...CARRY], {
      env: { XDG_CACHE_HOME: tempFolder().dir },
    });
  if (LONG) expect(digests("plugin")).toEqual(digests("again"));
  await project.pulumi(["plugin", "install", "resource", "acme", "1.0.0", "--file", "plugin"]);
  rmSync(project.path("notes.ts"));

  const hosts = tempFolder();
  cpSync(await tools.yamlHost(), hosts.path("pulumi-language-yaml"));
  project.setProgram({ resources: { pet: { type: "acme:random:Pet" } } });
  expect((await project.up({ env: { ...bareRunner(), PATH: hosts.dir } })).ops).toEqual({ pet: "create" });
});

test.each([
  [["--node", `${HERE}=x`], "--node goes with --self-contained"],
  [["--self-contained", "--node", "node"], "Write --node OS_ARCH=FILE"],
  [["--self-contained", "--node", `${HERE}=tfmux.yaml`], `is not a program for ${HERE}`],
  [
    ["--self-contained", "--offline"],
    `is not in the cache. Run once without --offline, or give one with --node ${HERE}=FILE`,
  ],
  [["--self-contained", "--node", `${HERE}=/bin/sh`], "is not Node"],
  [["--platform", "linux"], "is not a platform"],
])("%j is refused, and writes nothing", async (args, message) => {
  const folder = tempFolder();
  folder.write("notes.ts", NOTES);
  folder.write("tfmux.yaml", manifest("1.0.0"));
  const { stderr } = await tfmux(["build", "--for", "opentofu", "--out", "out", ...args], {
    cwd: folder.dir,
    allowFailure: true,
  });
  expect([stderr, readdirSync(folder.dir).includes("out")]).toEqual([
    expect.stringContaining(message),
    false,
  ]);
});

test("a self-contained build of a provider that dev_overrides replaces is refused", async () => {
  const folder = tempFolder();
  folder.write("notes.ts", NOTES);
  folder.write("tfmux.yaml", manifest("1.0.0"));
  folder.write("dev/terraform-provider-random", "");
  const overrides = `provider_installation {\n dev_overrides { "hashicorp/random" = "${folder.path("dev")}" }\n}`;
  const env = { TF_CLI_CONFIG_FILE: folder.write("cli.tfrc", overrides) };
  const { stderr } = await tfmux(["build", "--for", "pulumi", "--out", "out", ...CARRY], {
    cwd: folder.dir,
    env,
    allowFailure: true,
  });
  expect([stderr, readdirSync(folder.dir).includes("out")]).toEqual([
    expect.stringContaining("Remove the override"),
    false,
  ]);
});
