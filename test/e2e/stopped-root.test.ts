/** `tfmux upgrade` on roots that have never met tfmux. */

import { existsSync, readdirSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { mirrorProvider, rootEnv, tempFolder, terraformProject, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const CONFIG = `variable "name" {
  default   = "MARK-common-name"
  sensitive = true
}
resource "tls_private_key" "key" { algorithm = "ECDSA" }
resource "tls_self_signed_cert" "ca" {
  key_algorithm         = "ECDSA"
  private_key_pem       = tls_private_key.key.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  subject { common_name = var.name }
}
resource "tls_cert_request" "unused" {
  count           = 0
  key_algorithm   = "ECDSA"
  private_key_pem = tls_private_key.key.private_key_pem
  subject {}
}
`;
const source = "registry.opentofu.org/hashicorp/tls";

beforeAll(() => Promise.all([mirrorProvider("tls", "3.1.0"), mirrorProvider("tls", "4.3.0")]));

describe.each(LONG ? ["tofu", "terraform"] : ["terraform"])("%s", (engine) => {
  let project, certificate;
  const temporary = tempFolder().dir;
  const run = (...args) =>
    tfmux(args, { cwd: project.dir, env: { ...rootEnv(project), TMPDIR: temporary }, allowFailure: true });

  beforeAll(async () => {
    project = await terraformProject(engine);
    await project.useProviders({
      tls: { source, version: "3.1.0", path: await tools.provider("tls", "3.1.0") },
    });
    project.setConfig(CONFIG);
    certificate = (await project.apply()).state.attributes("tls_self_signed_cert.ca").cert_pem;
    project.setConfig(`${CONFIG}resource "tls_private_key" "new" { algorithm = "ECDSA" }\n`);
  });

  test("a dry run names each argument with its line, apart from what was pending, and leaves no trace", async () => {
    rootEnv(project);
    const snapshot = () => [
      readdirSync(project.dir),
      ...["terraform.tfstate", ".terraform.lock.hcl"].map(project.read),
    ];
    const before = snapshot();
    const { code, stdout, output } = await run("upgrade", "tls@4.3.0", "--dry-run");
    expect(stdout).toContain("2 types are held back");
    expect(stdout).toMatch(/tls_cert_request stays on 3\.1\.0\n.*\(main\.tf:15\)/);
    expect(stdout).toMatch(/tls_self_signed_cert stays on 3\.1\.0\n.*\(main\.tf:7\)/);
    expect(stdout).toMatch(/Already pending.*\n +tls_private_key\.new \(create\)/);
    expect(output).not.toContain("MARK-");
    expect([code, snapshot(), readdirSync(temporary)]).toEqual([2, before, []]);
  });

  test("a real run writes a manifest and a build, on which the next apply does only what was pending", async () => {
    const { code, stdout } = await run("upgrade", "tls@4.3.0", "--out", project.mirror);
    expect([code, stdout]).toEqual([2, expect.stringContaining('version = "4.3.0-tfmux.1"')]);
    await project.useProviders({ tls: { source, version: "4.3.0-tfmux.1" } });
    const { actions, state } = await project.apply();
    expect(actions).toEqual({ "tls_private_key.new": "create" });
    expect(state.attributes("tls_self_signed_cert.ca").cert_pem).toBe(certificate);
    expect((await run("status")).stdout).toMatch(/tls_private_key +1 +4\.3\.0 +4\.3\.0 +settled/);
  });
});

describe("a CA certificate with only a common name", () => {
  let project, certificate;
  const run = (...args) => tfmux(args, { cwd: project.dir, env: rootEnv(project), allowFailure: true });
  const migrated = CONFIG.replace(/resource "tls_cert_request".*/s, "").replace(/ +key_algorithm.*\n/, "");

  async function build(version, release, settings = {}) {
    const providers = { tls: { source: "hashicorp/tls", version: release } };
    project.write(`${version}/tfmux.yaml`, { name: "tls", version, providers, resources: { "*": settings } });
    await run(
      "build",
      "-m",
      `${version}/tfmux.yaml`,
      "--for",
      "opentofu",
      "--out",
      "mirror",
      "--address",
      source,
    );
    await project.useProviders({ tls: { source, version } });
  }

  beforeAll(async () => {
    project = await terraformProject("tofu");
    await project.useProviders({
      tls: { source, version: "3.1.0", path: await tools.provider("tls", "3.1.0") },
    });
    project.setConfig(CONFIG);
    certificate = (await project.apply()).state.attributes("tls_self_signed_cert.ca").cert_pem;
    project.write("before.tfstate", project.read("terraform.tfstate"));
  });

  test("is held back in a saved state too", async () => {
    project.write(
      "old/tfmux.yaml",
      "name: tls\nversion: 1.0.0\nproviders:\n  tls: { source: hashicorp/tls, version: 3.1.0 }\n",
    );
    const { code, stdout } = await run(
      "upgrade",
      "tls@4.3.0",
      "-m",
      "old/tfmux.yaml",
      "--state",
      "before.tfstate",
      "--dry-run",
      "--json",
    );
    const outcomes = JSON.parse(stdout).types.map(({ type, held, outcome }) => [type, held, outcome]);
    expect([code, outcomes]).toEqual([
      2,
      [
        ["tls_self_signed_cert", true, "invalid"],
        ["tls_private_key", false, "same"],
      ],
    ]);
    expect(existsSync(project.path("old/tfmux.lock.json"))).toBe(false);
  });

  test("is stopped by a build of the new release, and each way out works", async () => {
    project.setConfig(migrated);
    await build("4.3.0-tfmux.1", "4.3.0");
    const stopped = await project.apply({ allowFailure: true });
    expect(stopped.errors.join()).toMatch(
      /would replace this tls_self_signed_cert.*upgradeReplace: allow.*`taint`.*-refresh=false/s,
    );
    expect(stopped.output).not.toContain("MARK-");
    expect(stopped.state.attributes("tls_self_signed_cert.ca").cert_pem).toBe(certificate);

    const restore = () => project.write("terraform.tfstate", project.read("before.tfstate"));
    expect((await project.destroy({ args: ["-refresh=false"] })).state.instances).toEqual({});
    restore();
    await project.run(["taint", "tls_self_signed_cert.ca"]);
    expect((await project.plan()).actions).toEqual({ "tls_self_signed_cert.ca": "replace" });
    restore();
    await build("4.3.0-tfmux.2", "4.3.0", { upgradeReplace: "allow" });
    expect((await project.plan()).actions).toEqual({ "tls_self_signed_cert.ca": "replace" });
  });
});
