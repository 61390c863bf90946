import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { VERSION } from "../../src/base/index.js";
import { mirrorProvider, pulumiProject, tempFolder, tfmux, tools } from "../support/index.js";

const folder = tempFolder();
const run = (...args) => tfmux(args, { cwd: folder.dir, allowFailure: true });

beforeAll(async () => {
  await mirrorProvider("random", "3.9.0");
  folder.write("tfmux.yaml", {
    name: "acme",
    version: "1.0.0",
    providers: {
      new: { source: "hashicorp/random", version: "~> 3.9" },
      old: { path: await tools.provider("random", "3.1.0") },
    },
    resources: {
      "random_*": { provider: "new" },
      random_password: { provider: "old" },
      random_pet_v1: { provider: "old", type: "random_pet" },
    },
  });
});

test("check sums a manifest up, and writes nothing", async () => {
  const { code, stdout } = await run("check");
  expect(code).toBe(0);
  expect(stdout).toMatch(/^old +registry.opentofu.org\/hashicorp\/random +\S+ +random +2 +0 +0$/m);
  expect(stdout).toContain("acme 1.0.0 is valid.");
  expect(readdirSync(folder.dir)).toEqual(["tfmux.yaml"]);
});

test("under an address, releases of one provider are configured at the top level", async () => {
  const { providers } = JSON.parse(
    (await run("check", "--json", "--address", "example.com/acme/mixed")).stdout,
  );
  expect(providers.map(({ configKey }) => configKey)).toEqual(["index", "index"]);
});

test("routes gives the owner, rule and token of each name", async () => {
  const { routes } = JSON.parse((await run("routes", "random_p*", "--json")).stdout);
  expect(routes.filter(({ kind }) => kind === "resources")).toMatchObject([
    {
      name: "random_password",
      provider: "old",
      rule: "random_password",
      token: "acme:random/password:Password",
    },
    { name: "random_pet", provider: "new", version: "3.9.0", rule: "random_*" },
    { name: "random_pet_v1", provider: "old", upstream: "random_pet", rule: "clone of random_pet" },
  ]);
  expect((await run("routes")).stdout).toMatch(
    /^resources +random_pet +new \(3.9.0\) +random_\* +acme:random\/pet:Pet$/m,
  );
});

test("schema prints the package schema alone", async () => {
  const schema = JSON.parse((await run("schema")).stdout);
  expect(schema.resources).toHaveProperty(["acme:random/petV1:PetV1"]);
  expect(schema.parameterization.baseProvider).toMatchObject({ name: "tfmux", version: VERSION });
});

test("an error exits 1, with its position, and with control characters written out", async () => {
  folder.write("bad/m.yaml", 'name: a\nversion: 1\nproviders: {}\n"\\e[2Jx": 1\n');
  const { code, stdout, stderr } = await run("check", "--manifest", "bad/m.yaml", "--json");
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: bad\/m.yaml:4:1: `\\u001b\[2Jx`: there is no such key/);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, code: "manifest" });
});

test("check fails while the history is behind the manifest", async () => {
  const manifest = {
    name: "acme",
    version: "1.0.0",
    providers: { random: { source: "hashicorp/random", version: "3.9.0" } },
  };
  const project = await pulumiProject({ manifest });
  await project.tfmux(["check"]);
  project.write("tfmux.yaml", { ...manifest, resources: { random_pet: { token: "acme:names/pet:Pet" } } });
  const { code, stderr } = await project.tfmux(["check"], { allowFailure: true });
  expect(code).toBe(1);
  expect(stderr).toMatch(/tfmux.history.json is behind the manifest:\n.*random_pet.*acme:names\/pet:Pet/);
});

test("--version, --help and a misspelt command", async () => {
  expect(await run("--version")).toMatchObject({ code: 0, stdout: `${VERSION}\n` });
  expect(await run("--help")).toMatchObject({ code: 0, stdout: expect.stringContaining("Examples:") });
  expect(await run("chek")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Did you mean check?"),
  });
});

test("the schema of a release under dev_overrides is never that of an earlier build", async () => {
  const project = tempFolder();
  project.write("tfmux.yaml", {
    name: "dev",
    version: "1.0.0",
    providers: { random: { source: "acme/random" } },
  });
  const overrides = `provider_installation {\n dev_overrides { "acme/random" = "${project.dir}" }\n}`;
  const env = { TF_CLI_CONFIG_FILE: project.write("cli.tfrc", overrides) };
  const offersBytes = async (version) => {
    const binary = project.path("terraform-provider-random");
    rmSync(binary, { force: true });
    symlinkSync(await tools.provider("random", version), binary);
    return (await tfmux(["schema"], { cwd: project.dir, env })).stdout.includes("dev:random/bytes:Bytes");
  };
  expect([await offersBytes("3.1.0"), await offersBytes("3.9.0")]).toEqual([false, true]);
});
