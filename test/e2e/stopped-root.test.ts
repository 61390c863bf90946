/** A root whose upgrade was not rehearsed meets the gate. */

import { beforeAll, describe, expect, test } from "vitest";
import { mirrorProvider, rootEnv, terraformProject, tfmux, tools } from "../support/index.js";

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

describe("a CA certificate with only a common name", () => {
  let project, certificate;
  const run = (...args) => tfmux(args, { cwd: project.dir, env: rootEnv(project), allowFailure: true });
  const migrated = CONFIG.replace(/resource "tls_cert_request".*/s, "").replace(/ +key_algorithm.*\n/, "");

  async function build(version, release, settings = {}) {
    const providers = { tls: { source: "hashicorp/tls", version: release, adoptedFrom: "3.1.0" } };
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

  test("is not rehearsed from a saved state, which has no configuration", async () => {
    const { code, stdout } = await run("upgrade", "tls@4.3.0", "--state", "before.tfstate");
    expect([code, stdout]).toEqual([1, expect.stringContaining("Give its root with --root")]);
  });

  test("is stopped by a build of the new release, and each way out works", async () => {
    project.setConfig(migrated);
    await build("4.3.0-tfmux.1", "4.3.0");
    const stopped = await project.apply({ allowFailure: true });
    expect(stopped.errors.join()).toMatch(
      /would replace this tls_self_signed_cert.*upgradeReplace: 4\.3\.0.*`taint`.*-refresh=false/s,
    );
    expect(stopped.output).not.toContain("MARK-");
    expect(stopped.state.attributes("tls_self_signed_cert.ca").cert_pem).toBe(certificate);

    const restore = () => project.write("terraform.tfstate", project.read("before.tfstate"));
    expect((await project.destroy({ args: ["-refresh=false"] })).state.instances).toEqual({});
    restore();
    await project.run(["taint", "tls_self_signed_cert.ca"]);
    expect((await project.plan()).actions).toEqual({ "tls_self_signed_cert.ca": "replace" });
    restore();
    await build("4.3.0-tfmux.2", "4.3.0", { upgradeReplace: "4.3.0" });
    expect((await project.plan()).actions).toEqual({ "tls_self_signed_cert.ca": "replace" });
  });
});
