/** `tfmux upgrade` on repositories of roots. The provider's log of writes judges each verdict. */
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { addToMirror, mirrorOnlyConfig } from "../../src/testing/files.js";
import { serveCloud } from "../support/cloud.js";
import { commit, repository, requiring, resource, snapshot } from "../support/estate.js";
import { builtCli, mirrorProvider, runCommand, tempFolder, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const ONLY_PROVE = ["estate@2", "--no-edit", "--no-pin"];
const results = ({ units }) => Object.fromEntries(units.map(({ name, result }) => [name, result]));
const findings = ({ types }) =>
  types.map(({ type, resources, dependents }) => [
    type,
    ...[...resources, ...dependents].map((one) => `${one.resource} ${one.outcome}`),
  ]);

/** Deploys a root on the first release, under a constraint that also admits later ones of that major. */
async function deployed(files, engine = "tofu") {
  const repo = await repository({ "versions.tf": requiring("~> 1.0"), ...files }, engine);
  await repo.deploy();
  return repo;
}

describe.each(LONG ? ["tofu", "terraform"] : ["terraform"])(
  "two environments that share a module, under %s",
  (engine) => {
    let repo;
    const root = (
      name,
    ) => `${requiring("~> 1.0")}provider "estate" {\n  account = "${name}-\${terraform.workspace}"\n}
variable "size" {\n  sensitive = true\n}\nvariable "lost" {\n  default = 0\n}
module "app" {\n  source = "../../modules/app"\n  size   = upper(var.size) == "SMALL" ? var.size : upper(var.size)\n  lost   = var.lost\n}\n`;

    beforeAll(async () => {
      repo = await repository(
        {
          "modules/app/versions.tf": `\ufeff${requiring("~> 1.0").replaceAll("\n", "\r\n")}`,
          "modules/app/main.tf": `variable "size" {}\nvariable "lost" {}\n${resource("plain", "a", 'label = "x"', "note = abspath(path.module)", "key = path.cwd")}${resource("upgraded", "b")}${resource("strict", "c", "size = var.size")}${resource("lost", "d", "count = var.lost")}`,
          "envs/dev/main.tf": root("dev"),
          "envs/dev/env/default.tfvars": 'size = "small"\n',
          "envs/prod/main.tf": root("prod"),
          "envs/prod/env/live.tfvars": 'size = "small"\nlost = 1\n',
          "sandbox/main.tf": 'provider "estate" {}\n',
          "tfmux.units.yaml":
            'units:\n  - root: envs/*\n    varFiles: ["env/{workspace}.tfvars"]\n  - { root: sandbox, skip: true }\n',
        },
        engine,
      );
      repo.write("envs/prod/terraform.tfstate.d/live/.keep", "");
      await repo.deploy("envs/dev", ["-var-file=env/default.tfvars"]);
      await repo.deploy("envs/prod", ["-var-file=env/live.tfvars"], { env: { TF_WORKSPACE: "live" } });
    });

    test("every root and workspace is found", async () => {
      const { units, notRehearsed } = JSON.parse((await repo.tfmux(["units", "--json"])).stdout);
      expect(units.map(({ dir, workspace, engine: own }) => [dir, workspace, own])).toEqual([
        ["envs/dev", "default", engine],
        ["envs/prod", "default", engine],
        ["envs/prod", "live", engine],
      ]);
      expect(notRehearsed.map(({ name }) => name)).toEqual(["sandbox"]);
    });

    test("a dry run names the workspace whose resource is lost, whatever TF_CLI_ARGS says, and leaves no trace", async () => {
      const [before, temporary] = [snapshot(repo.dir), tempFolder().dir];
      const env = {
        TF_CLI_ARGS_plan: "-target=module.app.estate_plain.a -out=saved -detailed-exitcode -refresh=false",
        TMPDIR: temporary,
      };
      const { code, stdout } = await repo.tfmux(["upgrade", ...ONLY_PROVE, "--dry-run"], { env });
      expect(stdout).toMatch(/^Upgrade of estate from 1\.0\.0 to 2\.0\.0: 1 unit is held back\n/);
      expect(stdout).toMatch(
        /module\.app\.estate_lost\.d\[0\] \(modules\/app\/main\.tf:16\) in envs\/prod \(workspace live\) is not found/,
      );
      expect(stdout).toMatch(
        /Deprecated.*modules\/app\/main\.tf:5\n.*label is deprecated.*Not rehearsed.*workspace default\)\n +Its state is empty/s,
      );
      expect([code, snapshot(repo.dir), readdirSync(temporary), repo.remote.read("writes.log")]).toEqual([
        2,
        before,
        [],
        "",
      ]);
    });

    test("a sensitive value that the new release rejects is not shown, however it was computed", async () => {
      for (const format of LONG ? [[], ["--json"], ["--markdown"]] : [["--json"]]) {
        const { code, output } = await repo.tfmux([
          "upgrade",
          ...ONLY_PROVE,
          "--dry-run",
          "--root=envs/dev",
          "--var",
          "size=mark-size",
          ...format,
        ]);
        expect([code, output]).toEqual([2, expect.stringContaining("module.app.estate_strict.c")]);
        expect(output).not.toMatch(/mark-size/i);
      }
    });

    test("a variable with no value is an error that names it, and nothing is written", async () => {
      const before = snapshot(repo.dir);
      const none = tempFolder().write("units.yaml", "units: []\n");
      const { code, stdout } = await repo.tfmux([
        "upgrade",
        "estate@2",
        "--root=envs/dev",
        `--units=${none}`,
      ]);
      expect([code, stdout, snapshot(repo.dir)]).toEqual([
        1,
        expect.stringMatching(/neither release.*"size" is not set/s),
        before,
      ]);
    });

    test("in another account, where both releases would make everything again, nothing is proven", async () => {
      const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--root=envs/dev"], {
        env: { ESTATE_DIR: tempFolder().dir },
      });
      expect([code, stdout]).toEqual([1, expect.stringContaining("finds none of its resources")]);
    });

    test("a real run does not raise a lock for a workspace that it was told to leave out", async () => {
      const { code, stdout } = await repo.tfmux([
        "upgrade",
        "estate@2",
        "--root=envs/prod",
        "--workspace=default",
      ]);
      expect([code, stdout]).toEqual([1, expect.stringContaining("also that of the workspaces live")]);
    });

    test("--no-pin upgrades dev and leaves prod, and the real applies write nothing", async () => {
      const { code, report } = await repo.upgrade(ONLY_PROVE);
      expect([code, results(report)]).toEqual([
        2,
        { "envs/dev": "proven", "envs/prod (workspace live)": "held" },
      ]);
      const lock = repo.read("envs/dev/.terraform.lock.hcl");
      expect(await repo.deploy("envs/dev", ["-var-file=env/default.tfvars"])).toEqual([]);
      expect(
        await repo.deploy("envs/prod", ["-var-file=env/live.tfvars"], { env: { TF_WORKSPACE: "live" } }),
      ).toEqual([]);
      expect([lock, repo.read("envs/prod/.terraform.lock.hcl")]).toEqual([
        expect.stringContaining('"2.0.0"'),
        expect.stringContaining('"1.0.0"'),
      ]);
      // The engine would have written the same lock.
      rmSync(repo.path("envs/dev/.terraform.lock.hcl"));
      await repo.engine("envs/dev", ["init"]);
      expect(repo.read("envs/dev/.terraform.lock.hcl")).toBe(lock);
    });

    test("prod is then rehearsed from its own release", async () => {
      const { code, report } = await repo.upgrade([...ONLY_PROVE, "--root=envs/prod", "--dry-run"]);
      expect([code, report.providers[0].from, findings(report)]).toEqual([
        2,
        ["1.0.0"],
        [["estate_lost", "module.app.estate_lost.d[0] gone"]],
      ]);
    });
  },
);

test("two providers move as one change, beside drift and edits that were due anyway, and nothing of tfmux stays", async () => {
  await Promise.all([mirrorProvider("random", "3.1.0"), mirrorProvider("random", "3.9.0")]);
  const main = (note) =>
    `${resource("upgraded", "a", `key = "${note}"`)}${resource("plain", "drifted", 'note = "n"')}${resource("blanked", "b", "lifecycle {", "  replace_triggered_by = [estate_upgraded.a]", "}")}resource "random_pet" "p" {}\n`;
  const repo = await deployed({
    "versions.tf":
      'terraform {\n  required_providers {\n    estate = { version = ("< 2.0") }\n    random = 3.1\n    dice   = { source = "hashicorp/random" }\n  }\n}\n',
    "main.tf": main("one"),
    "templates.tf/readme": "",
  });
  repo.write("main.tf", repo.read("main.tf").replace('"one"', '"two"'));
  repo.remote.write("main/drifted.json", { note: "drift" });
  const before = Object.keys(snapshot(repo.dir));
  const { code, report } = await repo.upgrade(["estate@2", "random@3.9.0"]);
  expect(report.types).toEqual([]);
  expect([code, report.files, report.units[0].pending.length]).toEqual([
    0,
    [".terraform.lock.hcl", "versions.tf"],
    3,
  ]);
  expect(repo.read("versions.tf")).toMatch(/\("< 3\.0"\).*"3\.9\.0"/s);
  expect(Object.keys(snapshot(repo.dir))).toEqual(before);
  expect((await repo.deploy()).map((line) => line.split(" ", 2).join(" "))).toEqual([
    "create main/a",
    "create main/b",
    "delete main/a",
    "delete main/b",
    "update main/drifted",
  ]);
  expect((await repo.upgrade(["estate@2", "random@3.9.0"])).report).toMatchObject({
    verdict: "safe",
    files: [],
  });
});

test("dependents are named with what happens to them, and the command that accepts it all does just that", async () => {
  const repo = await deployed({
    "main.tf": `${resource("respelled", "source")}${resource("plain", "coded", "key = base64encode(estate_respelled.source.ref)")}${resource("plain", "chosen", 'note = strcontains(estate_respelled.source.ref, "-") ? "a" : "b"')}${resource("guarded", "guarded")}output "loud" {\n  value = upper(estate_respelled.source.ref)\n}\n`,
  });
  const { code, stdout } = await repo.tfmux(["upgrade", ...ONLY_PROVE]);
  expect([code, stdout]).toMatchInlineSnapshot(`
    [
      2,
      "Upgrade of estate from 1.0.0 to 2.0.0: 1 unit is held back
    Nothing was changed. Remove the causes below, and run this again.
    To accept these changes instead: tfmux upgrade estate@2 --no-edit --no-pin --allow-replace estate_plain.coded --allow estate_plain.chosen --allow output.loud --allow estate_guarded.guarded

    Held back

      estate_respelled
        estate_respelled.source (main.tf:1) would have another value
          ref: "ref-source" => "ref/source"
        What depends on it:
          estate_plain.coded (main.tf:4) would be replaced
            key: "cmVmLXNvdXJjZQ==" => "cmVmL3NvdXJjZQ==" (forces replacement)
          estate_plain.chosen (main.tf:8) would be updated in place
            note: "a" => "b"
          output.loud (main.tf:15) would have another value
            "REF-SOURCE" => "REF/SOURCE"

      estate_guarded
        estate_guarded.guarded (main.tf:12) would be updated in place
          guarded: null => true

    Rehearsed
        Held back, and left as it is: ./
    ",
    ]
  `);
  const accepting = /instead: tfmux (.*)/.exec(stdout)[1].split(" ");
  expect((await repo.tfmux(accepting)).code).toBe(0);
  expect((await repo.deploy()).map((line) => line.split(" ", 2).join(" "))).toEqual([
    "create main/coded",
    "delete main/coded",
    "update main/chosen",
    "update main/guarded",
  ]);
});

test.runIf(LONG)("each error pins one type, and what it wrote applies with no write", async () => {
  const repo = await deployed({
    "main.tf": `provider "estate" {\n  alias    = "each"\n  for_each = toset(["x"])\n  account  = each.key\n}\n${resource("plain", "free", 'provider = estate.each["x"]')}${resource("tiered", "kept", "lifecycle {", "  prevent_destroy = true", "}")}${resource("hidden", "shown")}output "ref" {\n  value = estate_hidden.shown.ref\n}\n`,
    "more.tf.json": { resource: { estate_strict: { json: { name: "json", legacy: "x" } } } },
  });
  const mirror = tempFolder();
  const config = readFileSync(repo.env.TF_CLI_CONFIG_FILE, "utf8").replace(
    "{\n",
    `{\nfilesystem_mirror { path = ${JSON.stringify(mirror.dir)} }\n`,
  );
  repo.env.TF_CLI_CONFIG_FILE = tempFolder().write("cli.tfrc", config);
  const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--no-edit", "--out", mirror.dir]);
  expect([code, stdout]).toEqual([2, expect.stringContaining("3 types are held back")]);
  expect(stdout).toMatch(/estate_tiered stays on 1\.0\.0.*tier: null => "gold"/s);
  expect(stdout).toMatch(/estate_strict stays on 1\.0\.0\n.*\(more\.tf\.json:\d+\)/);
  expect(stdout).toMatch(/estate_hidden stays on 1\.0\.0.*estate_hidden\.shown\.ref/s);
  expect(await repo.deploy()).toEqual([]);
});

describe("a pull request", () => {
  let repo;
  beforeAll(async () => {
    repo = await deployed({
      "main.tf":
        resource("tiered", "a") +
        resource("strict", "b", 'legacy = "x"', "lifecycle {", "  ignore_changes = all", "}"),
    });
    await commit(repo);
  });

  test("that spells an argument as only the new release takes it is judged against the last commit", async () => {
    repo.write("main.tf", repo.read("main.tf").replace("legacy", "modern"));
    const { code, report } = await repo.upgrade([...ONLY_PROVE, "--dry-run"]);
    expect([code, findings(report), report.units[0].notes]).toEqual([
      2,
      [["estate_tiered", "estate_tiered.a replace"]],
      [],
    ]);
  });

  test("in which a bot has raised the lock is not safe, and examples/ci says why", async () => {
    repo.write("versions.tf", requiring("~> 2.0"));
    await repo.engine(".", ["init", "-upgrade"]);
    await commit(repo);
    const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--dry-run"]);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/estate_tiered\.a.*would be replaced.*give --since/s),
    ]);

    const { steps } = parse(readFileSync("examples/ci/rehearse.yml", "utf8")).jobs.rehearse;
    const runner = tempFolder();
    const workflow = (command) => {
      const tools = `tfmux() { ${command}; }; gh() { echo "gh $*"; cat "$RUNNER_TEMP/report.md"; }`;
      const script = [tools, ...steps.flatMap(({ run }) => run ?? [])].join('\n. "$GITHUB_ENV"\n');
      const env = {
        ...repo.env,
        BASE: "HEAD~1",
        NUMBER: "7",
        RUNNER_TEMP: runner.dir,
        GITHUB_ENV: runner.write("env", ""),
      };
      return runCommand("bash", ["-e", "-c", script], { cwd: repo.dir, env, allowFailure: true });
    };
    const judged = await workflow(`node "${await builtCli()}" "$@" --no-edit --no-pin`);
    expect([judged.code, judged.stdout]).toEqual([
      2,
      expect.stringMatching(
        /^gh pr comment 7 .*\n## Upgrade of `estate` from `1\.0\.0` to `2\.0\.0`: 1 unit is held back.*`tier`/s,
      ),
    ]);
    for (const status of [0, 1, 127, 137]) expect((await workflow(`return ${status}`)).code).toBe(status);
  });

  test.runIf(LONG)("that raises a module is judged against the module's earlier release", async () => {
    const module = tempFolder();
    for (const key of ["one", "two"]) {
      module.write("main.tf", resource("plain", "a", `key = "${key}"`));
      await commit(module);
      await runCommand("git", ["tag", key], { cwd: module.dir });
    }
    const calling = (ref) => `module "m" {\n  source = "git::file://${module.dir}?ref=${ref}"\n}\n`;
    const own = await deployed({ "main.tf": calling("one") });
    await commit(own);
    own.write("main.tf", calling("two"));
    const { code, report } = await own.upgrade(["--since=HEAD", "--dry-run"]);
    expect([code, findings(report)]).toEqual([2, [["estate_plain", "module.m.estate_plain.a replace"]]]);
  });
});

test("encrypted state, in a backend whose settings are given apart, is rehearsed; an empty one is an error", async () => {
  const states = tempFolder();
  const repo = await repository({
    "main.tf": `${requiring("1.0.0")}variable "passphrase" {\n  sensitive = true\n}\n${resource("plain", "a")}`,
    "backend.tf":
      'terraform {\n  backend "local" {}\n  encryption {\n    key_provider "pbkdf2" "k" {\n      passphrase = var.passphrase\n      iterations = 200000\n    }\n    method "aes_gcm" "m" {\n      keys = key_provider.pbkdf2.k\n    }\n    state {\n      method = method.aes_gcm.m\n    }\n  }\n}\n',
    "secret.tfvars": 'passphrase = "MARK-a-long-passphrase"\n',
    "backend.hcl": `path = ${JSON.stringify(states.path("real.tfstate"))}\n`,
  });
  const given = {
    env: { TF_CLI_ARGS: "-var-file=secret.tfvars", TF_CLI_ARGS_init: "-backend-config=backend.hcl" },
  };
  await repo.deploy(".", [], given);
  const args = ["estate@2", "--dry-run", "--var-file=secret.tfvars"];
  expect((await repo.upgrade(args)).report.units).toMatchObject([{ result: "proven", resources: 1 }]);

  rmSync(repo.path(".terraform"), { recursive: true });
  const { code, stdout } = await repo.tfmux(["upgrade", ...args]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/ITS STATE IS EMPTY.*backendConfig/)]);
  repo.write("tfmux.units.yaml", "units:\n  - { root: ., backendConfig: [backend.hcl] }\n");
  expect((await repo.upgrade(args)).code).toBe(0);
});

test("a workspace that runs remotely is planned here, and its service gets no write", async () => {
  const repo = await deployed({ "main.tf": resource("tiered", "a") });
  const cloud = await serveCloud(repo.read("terraform.tfstate"));
  rmSync(repo.path("terraform.tfstate"));
  repo.write(
    "cloud.tf",
    'terraform {\n  cloud {\n    hostname     = "cloud.localhost"\n    organization = "acme"\n    workspaces {\n      name = "app"\n    }\n  }\n}\n',
  );
  const config = tempFolder().write(
    "cli.tfrc",
    readFileSync(repo.env.TF_CLI_CONFIG_FILE, "utf8") + cloud.config,
  );
  const { code, report } = await repo
    .upgrade([...ONLY_PROVE, "--dry-run"], { env: { TF_CLI_CONFIG_FILE: config } })
    .finally(cloud.close);
  expect([code, report.units[0].error, findings(report)]).toEqual([
    2,
    undefined,
    [["estate_tiered", "estate_tiered.a replace"]],
  ]);
  expect(cloud.requests.filter((line) => !line.startsWith("GET "))).toEqual([]);
});

test("a locked release whose bytes have changed is not run as the baseline", async () => {
  const [mirror, repo] = [
    tempFolder(),
    await repository({ "main.tf": requiring("1.0.0") + resource("tiered", "a") }),
  ];
  const use = async (version, release) =>
    addToMirror(
      mirror.dir,
      "registry.opentofu.org/hashicorp/estate",
      version,
      await tools.testProvider("estate", release),
    );
  await Promise.all([use("1.0.0", 1), use("2.0.0", 2)]);
  Object.assign(repo.env, {
    TF_CLI_CONFIG_FILE: tempFolder().write("cli.tfrc", mirrorOnlyConfig(mirror.dir)),
    XDG_CACHE_HOME: tempFolder().dir,
  });
  await repo.deploy();
  await use("1.0.0", 2);
  const { code, stdout } = await repo.tfmux(["upgrade", ...ONLY_PROVE]);
  expect([code, stdout]).toEqual([2, expect.stringMatching(/would be replaced.*checksums/s)]);
});

test.each(["SIGTERM", "SIGKILL"])(
  "%s during a plan leaves no process and no copy, and gives the engine no chance to save the state",
  async (signal) => {
    const [bin, cache, repo] = [
      tempFolder(),
      tempFolder(),
      await repository({ "main.tf": `${requiring("1.0.0")}provider "estate" {}\n` }),
    ];
    // The output is more than a pipe holds, so the engine goes on only once tfmux has finished starting it.
    const script = `#!/bin/sh\ntrap 'touch ${bin.path("saved")}' INT TERM\ncase "$*" in version) echo OpenTofu ;; *" plan "*) head -c 2000000 /dev/zero; sleep 60 & echo $! > ${bin.path("pid")}; wait ;; esac\n`;
    chmodSync(bin.write("engine", script), 0o755);
    let child;
    const running = repo.tfmux(["upgrade", "estate@2", `--engine=${bin.path("engine")}`], {
      env: { XDG_CACHE_HOME: cache.dir },
      onSpawn: (own) => {
        child = own;
      },
    });
    await expect
      .poll(() => existsSync(bin.path("pid")) && bin.read("pid"), { timeout: 60_000 })
      .toMatch(/\d\n/);
    child.kill(signal);
    expect((await running).ok).toBe(false);
    const isAlive = () =>
      runCommand("ps", ["-o", "stat=", "-p", bin.read("pid").trim()], { allowFailure: true }).then(
        ({ stdout }) => /^[^Z\s]/.test(stdout.trim()),
      );
    await expect
      .poll(async () => [await isAlive(), readdirSync(cache.path("tfmux/rehearsals"))], { timeout: 20_000 })
      .toEqual([false, []]);
    expect(existsSync(bin.path("saved"))).toBe(false);
  },
);

test("Terragrunt units are rehearsed with their inputs and dependencies, and their module's source is what is raised", async () => {
  const unit = (name, more = "") =>
    `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\nterraform {\n  source = "../../modules//app"\n}\n${more || `inputs = { name = "${name}", dir = get_terragrunt_dir() }\n`}`;
  const depending = (path) =>
    `dependency "base" {\n  config_path  = "${path}"\n  mock_outputs = { ref = "mock" }\n}\ninputs = { name = "top", dir = dependency.base.outputs.ref }\n`;
  const repo = await repository({
    "root.hcl":
      'remote_state {\n  backend  = "local"\n  generate = { path = "backend.tf", if_exists = "overwrite" }\n  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }\n}\n',
    "modules/app/versions.tf": requiring("~> 1.0"),
    "modules/app/main.tf":
      'variable "name" {}\nvariable "dir" {}\nresource "estate_upgraded" "a" {\n  name = var.name\n  key  = var.dir\n}\noutput "ref" {\n  value = estate_upgraded.a.ref\n}\n',
    "live/base/terragrunt.hcl": unit("base"),
    "live/top/terragrunt.hcl": unit("top", depending("../base")),
  });
  const terragrunt = await tools.terragrunt();
  Object.assign(repo.env, {
    PATH: [dirname(terragrunt), repo.env.PATH].join(delimiter),
    TG_TF_PATH: "tofu",
    TG_NON_INTERACTIVE: "true",
    TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
  });
  const apply = async () => {
    for (const name of ["base", "top"])
      await runCommand(terragrunt, ["run", "--", "apply", "-auto-approve"], {
        cwd: repo.path(`live/${name}`),
        env: repo.env,
      });
  };
  const mocked = await repo.upgrade(["estate@2", "--root=live/top"]);
  expect([mocked.code, mocked.report.units[0].error]).toEqual([1, expect.stringContaining("mock_outputs")]);

  await apply();
  const [before, writes] = [snapshot(repo.dir), repo.remote.read("writes.log")];
  const { code, report } = await repo.upgrade(["estate@2"]);
  const files = ["live/base/.terraform.lock.hcl", "live/top/.terraform.lock.hcl", "modules/app/versions.tf"];
  expect([code, report.units.map(({ error }) => error), report.files]).toEqual([
    0,
    [undefined, undefined],
    files,
  ]);
  expect(
    Object.entries(snapshot(repo.dir))
      .flatMap(([path, text]) => (before[path] === text ? [] : path))
      .sort(),
  ).toEqual(files);
  await apply();
  expect([repo.remote.read("writes.log"), repo.read("live/top/terraform.tfstate")]).toEqual([
    writes,
    expect.stringContaining("north"),
  ]);
});
