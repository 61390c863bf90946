/** `tfmux upgrade` finishes upgrades by editing, on real providers and engines. The demo's test is the short journey. */
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { deployedRoot } from "../support/deployed.js";
import { pulumiProject, runCommand, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const MODULE = `\ufeffresource "random_id" "a" {\r\n\tbyte_length = 3 # short, so that two encodings may be equal\r\n}\r\noutput "id" { value = random_id.a }\r\n`;
const MAIN = `module "m" { source = "./m" }
resource "random_pet" "p" {
  keepers = { id = module.m.id.b64 }
}
output "quiet" { value = lookup(module.m.id, "b64", "none") }
`;

test.runIf(LONG).each(["tofu", "terraform"])(
  "%s: references follow, and a second run changes nothing",
  async (engine) => {
    const { project, run, upgrade } = await deployedRoot(
      "random",
      ["2.3.0", "3.1.0"],
      {
        "main.tf": MAIN,
        "m/main.tf": MODULE,
      },
      { engine },
    );
    const dry = await upgrade("random@3.1.0", "--dry-run", "--markdown");
    expect([dry.code, project.read("main.tf")]).toEqual([2, MAIN]);
    expect(dry.stdout).toContain(
      "```diff\n  - keepers = { id = module.m.id.b64 }\n  + keepers = { id = module.m.id.b64_url }\n  ```",
    );
    expect((await upgrade("random@3.1.0", "--dry-run", "--no-edit", "--no-pin")).stdout).toContain(
      "held back",
    );
    const { code, stdout } = await upgrade("random@3.1.0");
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
  const { upgrade } = await deployedRoot("tls", ["4.1.0", "4.2.0", "4.2.1"], { "main.tf": CERTIFICATE });
  const { code, stdout } = await upgrade("tls@4.2.0", "--dry-run", "--no-pin");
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
  const { upgrade } = await deployedRoot("random", ["2.3.0", "3.1.0"], { "main.tf": main });
  const { code, stdout } = await upgrade("random@3.1.0", "--dry-run", "--no-pin", "--json");
  const { edits, questions } = JSON.parse(stdout);
  expect([code, edits, questions]).toMatchObject([
    2,
    [],
    [{ obstacle: expect.stringMatching(/`module\.m` .*m\.tgz.* is downloaded/) }],
  ]);
});

const release = (name, size, encrypted, more = "") => `import { defineProvider, t } from "tfmux";
const rest = { create() {}, update() {} };
export default defineProvider({})
  .resource("shop_disk", { schema: { ${name}: t.number() }, ${more} ...rest })
  .resource("shop_vault", { schema: { ${size}: t.bool().default(${encrypted}) }, ...rest });
`;

test.runIf(LONG)("under Pulumi, a rename goes into the manifest and another edit is printed", async () => {
  const upgrader = "version: 1, upgrade: { 0: ({ disk_size }) => ({ volume_size: disk_size }) },";
  const resources = {
    data: { type: "shop:Disk", properties: { diskSize: 8 } },
    safe: { type: "shop:Vault" },
  };
  const project = await pulumiProject({
    files: {
      "one.js": release("disk_size", "is_sealed", false),
      "two.js": release("volume_size", "is_sealed", true, upgrader),
    },
    manifest: "name: shop\nversion: 1.0.0\nproviders:\n  shop: { import: ./one.js }\n",
    program: { resources },
  });
  await project.up();
  const { code, stdout } = await project.tfmux(["upgrade", "shop@./two.js"], { allowFailure: true });
  expect(stdout).toMatch(
    /data: diskSize becomes volumeSize\. The manifest gains renamed.*\n +- diskSize: 8\n +\+ volumeSize: 8/,
  );
  expect(stdout).toMatch(/safe: isSealed is written out.*\n +\+ isSealed: false/);
  expect([code, project.read("tfmux.yaml")]).toEqual([
    2,
    expect.stringMatching(/renamed:\s+\{? ?disk_size: volume_size/),
  ]);
  expect((await project.up()).state.resource("data").outputs.diskSize).toBe(8);
});

test.runIf(LONG).each([5, 500])("%i edits take four plans", async (amount) => {
  const block = (_, index) =>
    `resource "random_id" "r${index}" { byte_length = 8 }\noutput "o${index}" { value = random_id.r${index}.b64 }\n`;
  const { project, upgrade } = await deployedRoot("random", ["2.3.0", "3.1.0"], {
    "main.tf": Array.from({ length: amount }, block).join(""),
  });
  const folder = tempFolder();
  const counting = folder.write(
    "tofu",
    `#!/bin/sh\necho "$2" >> '${folder.path("log")}'\nexec '${await tools.tofu()}' "$@"\n`,
  );
  chmodSync(counting, 0o755);
  const { code } = await upgrade("random@3.1.0", "--engine", counting);
  const counts = [
    project.read("main.tf").match(/b64_url/g)?.length,
    folder.read("log").match(/^plan$/gm).length,
  ];
  expect([code, ...counts]).toEqual([0, amount, 4]);
});
