import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sha256 } from "../../src/base/index.js";
import { HERE } from "../registry/scene.js";
import { mirrorProvider, tempFolder, terraformProject, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

/** Builds a manifest into the project's mirror, and gives what `useProviders` needs. */
async function build(project, manifest, source) {
  const file = project.write("package/tfmux.yaml", JSON.stringify({ name: "acme", ...manifest }));
  await tfmux([
    "build",
    "--for",
    "opentofu",
    "--manifest",
    file,
    "--out",
    project.mirror,
    "--address",
    source,
    "--platform",
    HERE,
  ]);
  return { source, version: manifest.version };
}

function contentsOf(dir) {
  const files = readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name, `${statSync(join(dir, name)).mode} ${sha256(readFileSync(join(dir, name)))}`]),
  );
}

const RELEASES = {
  random_old: ["random", "3.1.0"],
  random: ["random", "3.9.0"],
  tls_old: ["tls", "3.1.0"],
  tls: ["tls", "4.3.0"],
};
const released = (key) => ({ source: `hashicorp/${RELEASES[key][0]}`, version: RELEASES[key][1] });
const plain = async (key) => ({ version: RELEASES[key][1], path: await tools.provider(...RELEASES[key]) });

beforeAll(() => Promise.all(Object.values(RELEASES).map((release) => mirrorProvider(...release))));

describe.each(LONG ? ["tofu", "terraform"] : ["tofu"])("%s", (engine) => {
  test("adopts a build under the original addresses, moves one instance off a clone, and leaves", async () => {
    const project = await terraformProject(engine);
    const config = (rest = "") => `
      provider "tls" {}
      resource "random_password" "a" { length = 12 }
      resource "random_id" "a" { byte_length = 4 }
      resource "tls_private_key" "a" { algorithm = "ECDSA" }
      resource "tls_self_signed_cert" "ca" {
        key_algorithm         = "ECDSA"
        private_key_pem       = tls_private_key.a.private_key_pem
        is_ca_certificate     = true
        validity_period_hours = 1000
        allowed_uses          = ["cert_signing"]
        subject { common_name = "ca" }
      }
      ${rest}`;
    await project.useProviders({ random: await plain("random_old"), tls: await plain("tls_old") });
    project.setConfig(config());
    const before = (await project.apply()).state;

    const manifest = {
      version: "9.0.0",
      providers: Object.fromEntries(Object.keys(RELEASES).map((key) => [key, released(key)])),
      resources: {
        "random_*": { provider: "random" },
        random_string_v1: { provider: "random_old", type: "random_string" },
        "tls_*": { provider: "tls" },
        "tls_*_cert": { provider: "tls_old" },
      },
      dataSources: { "tls_*": { provider: "tls" } },
    };
    const builds = {
      random: await build(project, manifest, "registry.terraform.io/hashicorp/random"),
      tls: await build(project, manifest, "registry.terraform.io/hashicorp/tls"),
    };
    const mirrored = contentsOf(project.mirror);
    await project.useProviders(builds);
    expect((await project.plan()).actions).toEqual({});

    const strings = (type) =>
      `resource "random_string_v1" "stays" { length = 8 }\nresource "${type}" "goes" { length = 8 }\n`;
    project.setConfig(config(strings("random_string_v1")));
    const adopted = await project.apply();
    expect(adopted.actions).toEqual({
      "random_string_v1.stays": "create",
      "random_string_v1.goes": "create",
    });
    expect(adopted.state.attributes("random_password.a")).toMatchObject({
      result: before.attributes("random_password.a").result,
      bcrypt_hash: expect.stringMatching(/^\$2a/),
    });
    expect(adopted.state.instances["tls_private_key.a"].schema_version).toBe(1);
    const certificate = adopted.state.attributes("tls_self_signed_cert.ca");
    expect(certificate.cert_pem).toBe(before.attributes("tls_self_signed_cert.ca").cert_pem);
    expect(certificate).toMatchObject({
      key_algorithm: "ECDSA",
      tfmux_release: expect.stringContaining("3.1.0"),
    });

    const moved = "moved {\nfrom = random_string_v1.goes\nto = random_string.goes\n}";
    project.setConfig(config(strings("random_string") + moved));
    const { actions, state } = await project.apply();
    expect(actions).toEqual({ "random_string.goes": "move" });
    expect(state.instances["random_string.goes"]).toMatchObject({
      schema_version: 2,
      attributes: { result: adopted.state.attributes("random_string_v1.goes").result, numeric: true },
    });
    expect(state.instances["random_string_v1.stays"].schema_version).toBe(1);
    expect(contentsOf(project.mirror)).toEqual(mirrored);

    await project.run(["state", "rm", "random_string_v1.stays"]);
    project.setConfig(config('resource "random_string" "goes" { length = 8 }'));
    await project.useProviders({ random: await plain("random"), tls: builds.tls });
    expect((await project.plan()).actions).toEqual({});
  });

  test("routes every kind of call to its owner, each with its own configuration", async () => {
    const project = await terraformProject(engine);
    const remote = (name) => JSON.parse(project.read(`${name}.json`));
    const manifest = {
      version: "1.0.0",
      providers: {
        fw: { path: await tools.testProvider("fw") },
        sdk: { path: await tools.testProvider("sdk") },
      },
      resources: { fw_thing: { type: "fw_object" } },
      aliases: { corp: { config: { sdk: { dir: project.path("corp") } } } },
    };
    await project.useProviders({ fw: await build(project, manifest, "example.com/acme/fw") });
    project.write("own/found.json", { id: "found", name: "found", value: "outside", revision: 1 });
    const config = (rest) => `
      terraform {
        provider_meta "fw" { module = "m" }
      }
      provider "fw" {
        dir         = "${project.path("own")}"
        tfmux_alias = "corp"
      }
      ephemeral "fw_lease" "a" { name = "lease" }
      resource "fw_object" "a" {
        name   = "a"
        value  = provider::fw::join("-", "x", "y")
        secret = ephemeral.fw_lease.a.token
      }
      resource "sdk_object" "a" {
        provider = fw
        name     = "b"
      }
      data "fw_object" "a" { name = fw_object.a.id }
      output "read" { value = data.fw_object.a.value }
      import {
        to = fw_thing.found
        id = "found"
      }
      resource "fw_thing" "found" {
        name  = "found"
        value = "outside"
      }
      ${rest}`;
    project.setConfig(config('resource "sdk_disk" "a" {\nprovider = fw\nname = "disk"\nsize = "10GB"\n}'));
    const created = await project.apply();
    expect(created.actions).toMatchObject({ "fw_object.a": "create", "fw_thing.found": "import" });
    expect(created.warnings).toEqual([]);
    expect(created.state.outputs).toEqual({ read: "x-y" });
    expect(created.state.attributes("fw_object.a")).toMatchObject({ secret: null, secret_length: 15 });
    expect(project.read("terraform.tfstate")).toContain("9007199254740993");
    expect(remote("own/lease").closed).toBe(true);
    expect(remote("corp/b").name).toBe("b");

    project.write("own/disk.json", remote("corp/disk"));
    const volume =
      'resource "fw_volume" "a" {\nname = "disk"\ngigabytes = 10\n}\nmoved {\nfrom = sdk_disk.a\nto = fw_volume.a\n}\n';
    project.setConfig(config(volume));
    const { "ephemeral.fw_lease.a": _opened, ...changes } = (await project.apply()).actions;
    expect(changes).toEqual({ "fw_volume.a": "move" });

    if (engine === "terraform") {
      expect(created.state.instances["fw_thing.found"].identity).toEqual({ name: "found" });
      expect(created.state.instances["sdk_object.a"].identity).toEqual({ name: "b" });
      project.write("own/other.json", { id: "other", name: "other", revision: 1 });
      project.write(
        "objects.tfquery.hcl",
        'list "fw_object" "o" {\nprovider = fw\ninclude_resource = true\nconfig { prefix = "o" }\n}',
      );
      const listed = await project.run(["query", "-no-color", "-generate-config-out=generated.tf"]);
      expect(listed.stdout).toMatch(/list\.fw_object\.o\s+name=other/);
      expect(project.read("generated.tf")).toMatch(/name\s+= "other"/);

      project.setConfig(config(`${volume}action "fw_touch" "a" {\nconfig { name = "touched" }\n}`));
      expect((await project.apply()).actions).toEqual({ "fw_object.o_0": "import" });
      expect((await project.apply({ args: ["-invoke=action.fw_touch.a"] })).stdout).toContain(
        "Touching touched",
      );
      expect(remote("own/touched")).toEqual({ touched: true });
    }

    expect((await project.destroy()).state.instances).toEqual({});
    expect(readdirSync(project.path("corp"))).toEqual(["disk.json"]);
  });

  test("reshapes and renumbers old state, and names the provider behind a fault", async () => {
    const project = await terraformProject(engine);
    const release = async (version, rule, counter, resources) => {
      const source = `
        import { defineProvider, t } from "tfmux";
        const life = { create: () => ({}), read: () => ({}), delete() {} };
        const real = defineProvider({ config: {} })
          .resource("x_shape", { ...life, schema: { rule: ${rule} } })
          .resource("x_counter", { ...life, version: ${counter}, schema: { name: t.string() } })
          .resource("x_liar", { ...life, schema: { word: t.string() } })
          .create();
        export default { ...real, async call(name, request) {
          const response = await real.call(name, request);
          return name === "apply" && request.type === "x_liar" ? { ...response, state: { word: "lie" } } : response;
        } };`;
      project.write("package/x.js", source);
      const manifest = { version, providers: { local: { import: "./x.js" } }, resources };
      await project.useProviders({ x: await build(project, manifest, "example.com/acme/x") });
    };
    const config =
      'resource "x_shape" "a" {\nrule { port = 80 }\n}\nresource "x_counter" "a" { name = "n" }\n';
    await release("1.0.0", 't.block("list", { port: t.number() })', 3);
    project.setConfig(config);
    expect((await project.apply()).state.attributes("x_shape.a").rule).toEqual([{ port: 80 }]);

    await release("2.0.0", 't.block("single", { port: t.number() })', 0, {
      x_counter: { schemaVersions: { 3: 0 } },
    });
    const upgraded = await project.apply();
    expect(upgraded.actions).toEqual({});
    expect(upgraded.warnings).toContainEqual(expect.stringMatching(/x_shape was reshaped.*rule: /));
    expect(upgraded.state.attributes("x_shape.a").rule).toEqual({ port: 80 });
    expect(upgraded.state.instances["x_counter.a"]).toMatchObject({
      schema_version: 4,
      attributes: { name: "n" },
    });

    project.setConfig(`${config}resource "x_liar" "a" { word = sensitive("truth") }`);
    const failed = await project.apply({ allowFailure: true });
    expect(failed.actions).toEqual({ "x_liar.a": "create" });
    expect(failed.errors).toEqual([expect.stringContaining("inconsistent result")]);
    expect(failed.warnings).toEqual([
      expect.stringMatching(/came from the provider "local".*at fault in: word\./),
    ]);
    expect(failed.warnings[0]).not.toMatch(/truth|"lie"/);
  });
});

test("a build is the same from any folder, leaves its neighbours alone, and prints the lines to paste", async () => {
  const manifest = { name: "acme", version: "1.2.3", providers: { random: released("random") } };
  const run = async () => {
    const folder = tempFolder();
    folder.write("tfmux.yaml", JSON.stringify(manifest));
    folder.write("out/tfmux.local/local/acme/1.0.0/kept", "kept");
    const { stdout } = await tfmux(["build", "--for", "opentofu", "--out", "out"], { cwd: folder.dir });
    expect(stdout).toContain(`path    = "${folder.path("out")}"`);
    expect(stdout).toMatch(/source {2}= "tfmux.local\/local\/acme"\s+version = "1.2.3"/);
    return contentsOf(folder.path("out/tfmux.local/local/acme"));
  };
  const first = await run();
  expect(await run()).toEqual(first);
  expect(Object.keys(first)).toEqual(
    expect.arrayContaining([
      "1.0.0/kept",
      "1.2.3/darwin_arm64/terraform-provider-acme_v1.2.3",
      "1.2.3/windows_amd64/terraform-provider-acme_v1.2.3.cmd",
    ]),
  );
});

test.runIf(LONG)("the example runs as its README says", async () => {
  const project = await terraformProject("tofu");
  const example = (name) => readFileSync(join("examples/opentofu", name), "utf8");
  for (const name of ["tfmux.yaml", "main.tf", "mirror.tfrc"]) project.write(name, example(name));
  await tfmux(/^tfmux (.*)$/m.exec(example("README.md"))[1].split(" "), { cwd: project.dir });
  await project.run(["init"], { env: { TF_CLI_CONFIG_FILE: "mirror.tfrc" } });
  const { result } = (await project.apply()).state.attributes("random_password_v1.database");
  const [, moved] = /```hcl(.*?)```/s.exec(example("README.md"));
  project.setConfig(example("main.tf").replace("random_password_v1", "random_password") + moved);
  const { state } = await project.apply();
  expect(state.attributes("random_password.database")).toMatchObject({
    result,
    bcrypt_hash: expect.any(String),
  });
});
