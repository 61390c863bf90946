/** Modules that stay on a release, and the aliases that pick one. test/aws/modules.test.ts has a journey on AWS. */
import { readdirSync, rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { mirrorProvider, pulumiProject, runCommand, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
import { pinnedRoot, REQUEST, requiring } from "../support/pins.js";

const key = (algorithm = "ECDSA") => `resource "tls_private_key" "key" {\n  algorithm = "${algorithm}"\n}\n`;
const calling = (name, source) => `module "${name}" {\n  source = "${source}"\n}\n`;
const PET = 'resource "random_pet" "a" {}\n';
const plan = ["plan", "-detailed-exitcode"];

beforeAll(async () => {
  for (const version of ["3.1.0", "4.3.0"]) await mirrorProvider("tls", version);
  for (const version of ["3.1.0", "3.9.0"]) await mirrorProvider("random", version);
});

test("a root that is stuck on two modules' constraints is pinned by alias, and leaves once the module is raised", async () => {
  const [root, repo] = [await pinnedRoot(), tempFolder()];
  async function release(tag, text) {
    repo.write("main.tf", text);
    for (const args of [["init"], ["add", "."], ["commit", "-m", tag], ["tag", tag]])
      await runCommand("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: repo.dir,
      });
  }
  await release("v1", requiring("< 4") + key() + REQUEST);
  await release("v2", requiring(">= 3") + key());
  const main = `${requiring("~> 3.1")}\nprovider "tls" {}\n\n${calling("legacy", `git::file://${repo.dir}?ref=v1`)}`;
  root.write("main.tf", main);
  await root.engine("init");
  await root.engine("apply", "-auto-approve");
  root.write("modern/main.tf", requiring(">= 4.1") + key("ED25519"));
  root.write("modern.tf", calling("modern", "./modern"));
  const before = Object.keys(root.files());

  const { code, output } = await root.tfmux("upgrade", "tls@4.3.0");
  expect([code, output]).toEqual([
    2,
    expect.stringContaining("module.legacy stays on the earlier release of tls"),
  ]);
  expect(root.read("main.tf")).toMatch(/tfmux_alias = "v3".*providers = \{ tls = tls\.v3 \}/s);
  await root.engine("fmt", "-check", "-recursive");

  // A fresh clone has no downloaded modules, and so none of their overrides.
  const committed = root.files();
  rmSync(root.path(".terraform"), { recursive: true });
  root.follow((await root.tfmux("install", "--frozen")).stdout);
  await root.engine("init");
  expect((await root.engine("apply", "-auto-approve")).stdout).toContain("1 added, 0 changed, 0 destroyed");
  expect([root.files(), readdirSync(root.path("modern"))]).toEqual([committed, ["main.tf"]]);
  expect(await root.tfmux("relax", "--check")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/module\.legacy +hashicorp\/tls +< 4 +3\.1\.0 \(tls_3\)/),
  });

  root.write("main.tf", root.read("main.tf").replace("ref=v1", "ref=v2"));
  await root.engine("init");
  await root.engine("apply", "-auto-approve");
  // The key's state is still the earlier release's, so leaving takes an apply through tfmux first.
  expect(await root.tfmux("upgrade", "tls@4.3.0")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Apply once"),
  });
  await root.engine("init");
  expect((await root.engine("apply", "-auto-approve")).stdout).toContain("0 added, 0 changed, 0 destroyed");
  expect(await root.tfmux("upgrade", "tls@4.3.0")).toMatchObject({ code: 0 });
  expect([Object.keys(root.files()), root.read("main.tf")]).toEqual([
    before,
    main.replace("v1", "v2").replace("3.1", "4.3"),
  ]);
  await root.engine("init");
  await root.engine(...plan);
});

test("dev's pins leave prod's constraint alone, and share one manifest", async () => {
  const repo = await pinnedRoot({ TF_PLUGIN_CACHE_DIR: tempFolder().dir });
  const [dev, prod] = [repo.at("dev"), repo.at("prod")];
  repo.write(".git/HEAD", "");
  repo.write("shared/main.tf", requiring("< 3.5", "random") + PET);
  repo.write("prod/main.tf", `provider "random" {}\n${calling("shared", "../shared")}`);
  repo.write("dev/main.tf", requiring("3.1.0") + key() + REQUEST + calling("shared", "../shared"));
  await dev.engine("init");
  await dev.engine("apply", "-auto-approve");
  const outside = () => Object.entries(repo.files()).filter(([path]) => !path.startsWith("dev/"));
  const before = outside();

  expect(await dev.tfmux("upgrade", "random@3.9.0", "--no-pin")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Nothing was changed"),
  });
  const { code, output } = await dev.tfmux("upgrade", "random@3.9.0", "tls@4.3.0", "--no-edit");
  expect([code, output, outside()]).toEqual([2, expect.stringContaining("module.shared stays"), before]);
  expect(repo.read("dev/tfmux.yaml")).toMatch(/random_pet: \{ provider: random_3_1_0/);
  expect(repo.read("dev/tfmux.yaml")).toMatch(/tls_cert_request: \{ provider: tls_3/);
  repo.follow(output);
  await dev.engine("init");
  await dev.engine(...plan);
  expect((await prod.engine("init", "-upgrade")).stdout).toContain("random v3.1.0");

  // Another manifest is another version, so a plugin cache cannot mix the two up.
  const lock = repo.read("dev/.terraform.lock.hcl");
  repo.write("dev/tfmux.yaml", repo.read("dev/tfmux.yaml").replace("provider: tls_3", "provider: tls"));
  await expect(dev.engine(...plan)).rejects.toThrow(/run\s+`tfmux\s+install`/);
  expect([(await dev.tfmux("install", "--frozen")).code, repo.read("dev/.terraform.lock.hcl")]).toEqual([
    1,
    lock,
  ]);
  expect(await repo.tfmux("install")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("dev is ready"),
  });
  await dev.engine("init");
  await expect(dev.engine(...plan)).rejects.toThrow(/Read-Only Attribute/);
});

test.runIf(LONG)("a module whose trigger takes a whole resource gets an empty plan, or no pin", async () => {
  const repo = await pinnedRoot();
  const trigger = 'resource "terraform_data" "a" {\n  triggers_replace = sha1(jsonencode(random_pet.a))\n}\n';
  repo.write(".git/HEAD", "");
  repo.write("shared/main.tf", requiring("< 3.5", "random") + PET + trigger);
  repo.write("prod/main.tf", `provider "random" {}\n${calling("shared", "../shared")}`);
  repo.write("dev/main.tf", PET + calling("shared", "../shared"));
  const dev = repo.at("dev");
  await dev.engine("init");
  await dev.engine("apply", "-auto-approve");
  const before = repo.files();
  const { code, output } = await dev.tfmux("upgrade", "random@3.9.0");
  expect([code, output, repo.files()]).toEqual([
    2,
    expect.stringMatching(/terraform_data\.a .*would be replaced/),
    before,
  ]);
});

test.runIf(LONG)("a Terragrunt unit is pinned in its own folder, and lifted", async () => {
  const [terragrunt, tofu] = [await tools.terragrunt(), await tools.tofu()];
  const PATH = [dirname(terragrunt), dirname(tofu), process.env.PATH].join(delimiter);
  const repo = await pinnedRoot({
    PATH,
    TG_TF_PATH: tofu,
    TG_NON_INTERACTIVE: "true",
    TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
  });
  const unit = repo.at("dev");
  const run = (...args) => runCommand(terragrunt, args, unit.options);
  const backend = `remote_state {\n  backend = "local"\n  generate = { path = "backend.tf", if_exists = "overwrite" }\n  config = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }\n}\n`;
  await runCommand("git", ["init"], { cwd: repo.dir });
  repo.write("module/main.tf", requiring("~> 3.1") + key());
  repo.write("module/request.tf", REQUEST);
  repo.write("dev/terragrunt.hcl", `terraform {\n  source = "../module"\n}\n${backend}`);
  await run("apply", "-auto-approve");
  const before = repo.files();

  const { code, output } = await unit.tfmux("upgrade", "tls@4.3.0", "--no-edit");
  expect([code, output]).toEqual([2, expect.stringContaining("tls_cert_request stays on 3.1.0")]);
  expect(repo.read("module/main.tf")).toBe(before["module/main.tf"]);
  rmSync(repo.path("dev/.terragrunt-cache"), { recursive: true });
  repo.follow((await repo.tfmux("install", "--frozen")).stdout);
  await run(...plan);

  rmSync(repo.path("module/request.tf"));
  await run("apply", "-auto-approve");
  expect(await unit.tfmux("upgrade", "tls@4.3.0")).toMatchObject({ code: 0 });
  expect(Object.keys(repo.files()).sort()).toEqual([
    "dev/.terraform.lock.hcl",
    "dev/terragrunt.hcl",
    "module/main.tf",
  ]);
  await run("init");
  await run(...plan);
});

test("under Pulumi, an explicit provider's alias picks the release, and taking it away upgrades in place", async () => {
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
