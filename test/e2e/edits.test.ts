/** `tfmux upgrade` finishes upgrades by editing, on real providers and the real engine. */
import { expect, test } from "vitest";
import {
  mirrorProvider,
  rootEnv,
  runCommand,
  tempFolder,
  terraformProject,
  tfmux,
} from "../support/index.js";
import { LONG } from "../support/long.js";

/** A root that has been applied on one release, and the command for the upgrade to another. */
async function deployed(engine, name, [from, ...later], files) {
  await Promise.all([from, ...later].map((version) => mirrorProvider(name, version)));
  const project = await terraformProject(engine);
  const env = rootEnv(project);
  const required = `terraform {\n  required_providers {\n    ${name} = { source = "registry.opentofu.org/hashicorp/${name}", version = "${from}" }\n  }\n}\n`;
  for (const [path, text] of Object.entries({ "versions.tf": required, ...files })) project.write(path, text);
  const run = (...args) => project.run([...args, "-no-color"], { env });
  await run("init");
  await run("apply", "-auto-approve");
  const upgrade = (...args) => tfmux(["upgrade", ...args], { cwd: project.dir, env, allowFailure: true });
  return { project, run, upgrade };
}

const MODULE = `\ufeffresource "random_id" "a" {\r\n\tbyte_length = 3 # short, so that two encodings may be equal\r\n}\r\noutput "id" { value = random_id.a }\r\n`;
const MAIN = `module "m" { source = "./m" }
resource "random_pet" "p" {
  keepers = { id = module.m.id.b64 }
}
output "quiet" { value = lookup(module.m.id, "b64", "none") }
`;

test.each(LONG ? ["tofu", "terraform"] : ["tofu"])(
  "%s: references follow, and a second run changes nothing",
  async (engine) => {
    const { project, run, upgrade } = await deployed(engine, "random", ["2.3.0", "3.1.0"], {
      "main.tf": MAIN,
      "m/main.tf": MODULE,
    });
    if (LONG) {
      const dry = await upgrade("random@3.1.0", "--dry-run", "--markdown");
      expect([dry.code, project.read("main.tf")]).toEqual([2, MAIN]);
      expect(dry.stdout).toContain(
        "```diff\n  - keepers = { id = module.m.id.b64 }\n  + keepers = { id = module.m.id.b64_url }\n  ```",
      );
      expect((await upgrade("random@3.1.0", "--dry-run", "--no-edit", "--no-pin")).stdout).toContain(
        "held back",
      );
    }
    const { code, stdout } = await upgrade("random@3.1.0");
    console.log(stdout);
    expect(stdout).toContain("proven safe, with edits");
    expect(stdout).toContain("Wrote .terraform.lock.hcl, main.tf, versions.tf.");
    expect(stdout).toContain("only b64_url stays equal to b64");
    expect([code, project.read("main.tf"), project.read("m/main.tf")]).toEqual([
      0,
      MAIN.replaceAll("b64", "b64_url"),
      MODULE,
    ]);
    await run("init");
    await run("plan", "-detailed-exitcode");
    expect(await upgrade("random@3.1.0")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Nothing has to be changed"),
    });
  },
);

const CERTIFICATE = `resource "tls_private_key" "key" { algorithm = "ECDSA" }
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.key.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  subject { common_name = "example" }
}
`;

test.runIf(LONG)("a later release of the major version is named if it is clean", async () => {
  const { upgrade } = await deployed("tofu", "tls", ["4.1.0", "4.2.0", "4.2.1"], { "main.tf": CERTIFICATE });
  const { code, stdout } = await upgrade("tls@4.2.0", "--dry-run", "--no-pin");
  console.log(stdout);
  expect([code, stdout]).toEqual([2, expect.stringMatching(/Nothing is held back on tls@4\.(2\.1|3\.0)/)]);
});

test.runIf(LONG)("a downloaded module is named, and not edited", async () => {
  const repository = tempFolder();
  repository.write(
    "main.tf",
    'resource "random_id" "a" { byte_length = 8 }\noutput "id" { value = random_id.a.b64 }\n',
  );
  await runCommand("tar", ["-czf", "m.tgz", "main.tf"], { cwd: repository.dir });
  const main = `module "m" { source = "${repository.path("m.tgz")}" }\noutput "id" { value = module.m.id }\n`;
  const { upgrade } = await deployed("tofu", "random", ["2.3.0", "3.1.0"], { "main.tf": main });
  const { code, stdout } = await upgrade("random@3.1.0", "--dry-run", "--no-pin", "--json");
  console.log(stdout);
  const { edits, questions } = JSON.parse(stdout);
  expect([code, edits, questions]).toMatchObject([
    2,
    [],
    [{ obstacle: expect.stringMatching(/`module\.m` .*m\.tgz.* is downloaded/) }],
  ]);
});
