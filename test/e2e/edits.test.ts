/** `tfmux upgrade` finishes upgrades by editing, on real providers and engines. The demo's test is the short journey. */
import { chmodSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { deployedRoot } from "../support/deployed.js";
import { mirrorEstate, repository, requiring, resource, takeWrites } from "../support/estate.js";
import { mirrorProvider, pulumiProject, runCommand, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
import { pinnedRoot } from "../support/pins.js";
import { staticProject } from "../support/static.js";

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

test("an edit lifts a pin, and with the last pin every file of tfmux's goes", async () => {
  await Promise.all(["2.3.0", "3.1.0"].map((version) => mirrorProvider("random", version)));
  const root = await pinnedRoot();
  const main = 'resource "random_id" "a" { byte_length = 8 }\noutput "id" { value = random_id.a.b64 }\n';
  root.write("versions.tf", requiring("~> 2.3", "random"));
  root.write("main.tf", main);
  await root.engine("init");
  await root.engine("apply", "-auto-approve");
  const pinned = await root.tfmux("upgrade", "random@3.1.0", "--no-edit");
  expect([pinned.code, pinned.output]).toEqual([2, expect.stringContaining("random_id stays on 2.3.0")]);

  const { code, output } = await root.tfmux("upgrade", "random@3.1.0");
  expect([code, output]).toEqual([0, expect.stringContaining("proven safe, with edits")]);
  expect(root.files()).toEqual({
    ".terraform.lock.hcl": expect.stringContaining('"3.1.0"'),
    "main.tf": main.replace("b64", "b64_url"),
    "versions.tf": expect.not.stringContaining("tfmux"),
  });
  await root.engine("init");
  await root.engine("plan", "-detailed-exitcode");
});

test.runIf(LONG).each(["a new pin", "a pin that is there already"])(
  "an edit is made beside %s",
  async (pin) => {
    await mirrorEstate();
    const remote = tempFolder();
    const root = await pinnedRoot({ ESTATE_DIR: remote.dir });
    root.write("versions.tf", requiring("~> 1.0"));
    root.write("main.tf", resource("strict", "edited", "legacy = null") + resource("tiered", "held"));
    await root.engine("init");
    await root.engine("apply", "-auto-approve");
    takeWrites(remote);
    if (pin !== "a new pin") {
      root.follow((await root.tfmux("upgrade", "estate@2", "--no-edit")).output);
      expect(root.read("tfmux.yaml")).toMatch(/estate_strict.*estate_tiered/s);
      await root.engine("init");
    }

    const { code, output } = await root.tfmux("upgrade", "estate@2");
    expect([code, root.read("main.tf"), root.read("tfmux.yaml").match(/estate_[a-z]+/g)]).toEqual([
      2,
      resource("strict", "edited") + resource("tiered", "held"),
      ["estate_tiered"],
    ]);
    if (pin === "a new pin") root.follow(output);
    await root.engine("init");
    await root.engine("apply", "-auto-approve");
    expect(takeWrites(remote)).toEqual([]);
  },
);

test.runIf(LONG)("under Terragrunt, the module's source is edited only if every unit proves it", async () => {
  const unit = (inputs) =>
    `terraform {\n  source = "../../modules//app"\n}\nremote_state {\n  backend  = "local"\n  generate = { path = "backend.tf", if_exists = "overwrite" }\n  config   = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }\n}\ninputs = { ${inputs} }\n`;
  const module = (...lines) =>
    `variable "name" {}\nvariable "legacy" { default = null }\nresource "estate_strict" "a" {\n${lines.join("\n")}\n}\n`;
  const before = module("  name   = var.name", "  legacy = var.legacy");
  const repo = await repository({
    "modules/app/versions.tf": requiring("~> 1.0"),
    "modules/app/main.tf": before,
    "live/dev/terragrunt.hcl": unit('name = "dev"'),
    "live/prod/terragrunt.hcl": unit('name = "prod", legacy = "on"'),
  });
  const terragrunt = await tools.terragrunt();
  Object.assign(repo.env, {
    PATH: [dirname(terragrunt), repo.env.PATH].join(delimiter),
    TG_TF_PATH: "tofu",
    TG_NON_INTERACTIVE: "true",
    TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
  });
  const apply = async (...names) => {
    for (const name of names)
      await runCommand(terragrunt, ["run", "--", "apply", "-auto-approve"], {
        cwd: repo.path(`live/${name}`),
        env: repo.env,
      });
    return takeWrites(repo.remote);
  };
  await apply("dev", "prod");
  const held = await repo.upgrade(["estate@2", "--no-pin"]);
  expect([
    held.code,
    held.report.edits,
    held.report.questions,
    repo.read("modules/app/main.tf"),
  ]).toMatchObject([2, [], [{ location: { file: "modules/app/main.tf", line: 5 } }], before]);

  repo.write("live/prod/terragrunt.hcl", unit('name = "prod"'));
  await apply("prod");
  const { code } = await repo.upgrade(["estate@2"]);
  expect([code, repo.read("modules/app/main.tf")]).toEqual([0, module("  name = var.name")]);
  expect(await apply("dev", "prod")).toEqual([]);
});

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
  const source = tempFolder();
  source.write(
    "main.tf",
    'resource "random_id" "a" { byte_length = 8 }\noutput "id" { value = random_id.a.b64 }\n',
  );
  await runCommand("tar", ["-czf", "m.tgz", "main.tf"], { cwd: source.dir });
  const main = `module "m" { source = "${source.path("m.tgz")}" }\noutput "id" { value = module.m.id }\n`;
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
  const { outputs } = (await project.up()).state.resource("data");
  expect(outputs).toMatchObject({ diskSize: 8, volumeSize: 8 });

  // The program makes both edits, and the next run lifts the pin.
  resources.data.properties = { volumeSize: 8 };
  resources.safe.properties = { isSealed: false };
  project.setProgram({ resources });
  await project.tfmux(["upgrade", "shop@./two.js"]);
  expect(project.read("tfmux.yaml")).not.toContain("one.js");
  expect((await project.up()).state.resource("data").inputs).toMatchObject({ volumeSize: 8 });
});

test.runIf(LONG)("for a static package, an edit is printed, and making it lifts the pin", async () => {
  const project = await staticProject();
  const program = (version, properties) =>
    project.setResources(version, { hat: { type: "mall:Item", properties } });
  program("1.0.0", {});
  await project.up();
  project.journal();
  const upgrade = () => project.tfmux(["upgrade", "mall@2.0.0"], { allowFailure: true });
  const pinned = await upgrade();
  expect([pinned.code, pinned.stdout]).toEqual([
    2,
    expect.stringMatching(/hat: size is written out.*\n +\+ size: 1/),
  ]);

  program("2.0.0", { size: 1 });
  expect(await upgrade()).toMatchObject({ code: 0 });
  await project.up();
  expect(project.journal(/^2.* (create|update|delete)/)).toEqual([]);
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
