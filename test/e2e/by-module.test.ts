/** A provider alias picks a release. test/aws/modules.test.ts has the same journey on AWS, under both engines. */
import { existsSync, rmSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import {
  mirrorProvider,
  pulumiProject,
  rootEnv,
  runCommand,
  terraformProject,
  tfmux,
  tools,
} from "../support/index.js";

const source = "registry.opentofu.org/hashicorp/tls";
const requiring = (version) =>
  `terraform {\n  required_providers {\n    tls = { source = "hashicorp/tls", version = "${version}" }\n  }\n}\n`;
const LEGACY = `${requiring("< 4")}
resource "tls_private_key" "key" { algorithm = "ECDSA" }
resource "tls_cert_request" "request" {
  key_algorithm   = "ECDSA"
  private_key_pem = tls_private_key.key.private_key_pem
  subject { common_name = "a" }
}
`;
const MODERN = `${requiring(">= 4.1")}resource "tls_private_key" "edwards" { algorithm = "ED25519" }\n`;

beforeAll(() => Promise.all([mirrorProvider("tls", "3.1.0"), mirrorProvider("tls", "4.3.0")]));

test("a root that is stuck on two modules' constraints plans again after `upgrade` and `init`", async () => {
  const project = await terraformProject("tofu");
  const env = rootEnv(project);
  const run = (...args) => tfmux(args, { cwd: project.dir, env, allowFailure: true });
  const git = (...args) =>
    runCommand("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: project.path("repo"),
    });
  project.write("repo/main.tf", LEGACY);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add"]]) await git(...args);
  project.write("modern/main.tf", MODERN);
  const legacy = (more = "") =>
    `module "legacy" {\n  source = "git::file://${project.path("repo")}"\n${more}}\n`;
  const modern = 'module "modern" { source = "./modern" }\n';
  project.setConfig(legacy());
  await project.useProviders({
    tls: { source, version: "3.1.0", path: await tools.provider("tls", "3.1.0") },
  });
  const request = (await project.apply()).state.attributes("tls_cert_request.request").cert_request_pem;
  project.setConfig(legacy() + modern);
  expect((await project.run(["init"], { allowFailure: true })).code).toBe(1);

  const { code, stdout, output } = await run("upgrade", "tls@4.3.0", "--out", project.mirror);
  expect([code, output]).toEqual([
    2,
    expect.stringMatching(/module\.legacy stays on 3\.1\.0.*tls_cert_request.*module\.modern moves/s),
  ]);
  const [alias, providers] = [/ +provider "tls" \{.*?\}\n/s, / +providers = .*\n/].map(
    (lines) => lines.exec(stdout)[0],
  );
  project.setConfig(alias + legacy(providers) + modern);
  project.write(
    "versions.tf.json",
    project.read("versions.tf.json").replace('"3.1.0"', /version = (".*")/.exec(stdout)[1]),
  );
  await project.run(/run `tofu (.*)`/.exec(stdout)[1].split(" "));
  const { actions, state } = await project.apply();
  expect(actions).toEqual({ "module.modern.tls_private_key.edwards": "create" });
  expect(state.attributes("tls_cert_request.request")).toMatchObject({
    cert_request_pem: request,
    tfmux_release: "hashicorp/tls 3.1.0, schema version 0",
  });

  // A fresh clone has no downloaded modules, and so none of their overrides.
  rmSync(project.path(".terraform"), { recursive: true });
  await project.run(["get"]);
  expect((await run("relax", "--check")).code).toBe(1);
  expect((await run("relax")).stdout).toMatch(/module\.legacy +hashicorp\/tls +< 4 +3\.1\.0 \(tls_3\)/);
  expect([(await run("relax", "--check")).code, (await run("relax")).stdout]).toEqual([
    0,
    expect.stringContaining("Nothing had"),
  ]);
  await project.run(["init"]);

  project.setConfig(
    `provider "tls" {\n proxy { url = "gopher://x" }\n}\n${alias}${legacy(providers)}${modern}`,
  );
  expect((await project.run(["validate", "-no-color"], { allowFailure: true })).output).toMatch(
    /Error:.*gopher/s,
  );

  await run("relax", "--undo");
  expect(existsSync(project.path("modern/tfmux_override.tf"))).toBe(false);
});

test("under Pulumi, an explicit provider's alias picks the release, and taking it away upgrades in place", async () => {
  for (const version of ["3.1.0", "3.9.0"]) await mirrorProvider("random", version);
  const release = (version) => ({ source: "hashicorp/random", version });
  const program = (properties) => ({
    resources: {
      legacy: { type: "pulumi:providers:random", properties },
      kept: { type: "random:Password", properties: { length: 12 }, options: { provider: "${legacy}" } },
      moved: { type: "random:Password", properties: { length: 12, numeric: false } },
    },
  });
  const project = await pulumiProject({
    manifest: {
      name: "random",
      version: "1.0.0",
      providers: { old: release("3.1.0"), new: release("3.9.0") },
      resources: { "*": { provider: "new" } },
      aliases: { v3: { provider: "old" } },
    },
    program: program({ tfmuxAlias: "v3" }),
  });
  const kept = ({ state }) => {
    const { result, __tfmux } = state.resource("kept").outputs;
    return [result, JSON.parse(__tfmux).provider.version];
  };
  const created = await project.up();
  const [password] = kept(created);
  expect(kept(created)).toEqual([password, "3.1.0"]);
  expect(JSON.parse(created.state.resource("moved").outputs.__tfmux).provider.version).toBe("3.9.0");
  project.setProgram(program({}));
  expect(kept(await project.up())).toEqual([password, "3.9.0"]);
  project.setProgram(program({ tfmuxAlias: "v3" }));
  expect(kept(await project.up())).toEqual([password, "3.1.0"]);
});
