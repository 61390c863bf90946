/** Ordinary repositories in which both plans agree, or look clean, and yet prove nothing. */
import { lstatSync, renameSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createFolder } from "../../src/testing/files.js";
import { commit, git, repository, requiring, resource, snapshot } from "../support/estate.js";
import { pulumiProject } from "../support/index.js";
import { LONG } from "../support/long.js";

const ONLY_PROVE = ["--no-edit", "--no-pin"];
const LOCK = ".terraform.lock.hcl";
const found = ({ types }) =>
  types.flatMap(({ resources, dependents }) =>
    [...resources, ...dependents].map(({ resource: address, outcome }) => `${address} ${outcome}`),
  );

async function deployed(main, more = {}) {
  const repo = await repository({ "versions.tf": requiring("~> 1.0"), "main.tf": main, ...more });
  await repo.deploy();
  return repo;
}

describe.runIf(LONG)("a root", () => {
  test("whose modules each take only one release is pinned, with no commit to fall back on", async () => {
    const call = (name) => `module "${name}" {\n  source = "./${name}"\n}\n`;
    const repo = await deployed(call("old"), {
      "old/main.tf": requiring("< 2.0") + resource("strict", "a", 'legacy = "x"'),
    });
    repo.write("new/main.tf", requiring(">= 2.0") + resource("strict", "b", 'modern = "y"'));
    repo.write("new.tf", call("new"));
    const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--dry-run"]);
    expect([code, stdout]).toEqual([2, expect.stringMatching(/module\.old stays.*/s)]);
    expect(stdout).toContain("Proven with the pins");
  });

  test("whose module is a git submodule is judged when a pull request moves that", async () => {
    const repo = await deployed('module "m" {\n  source = "./m"\n}\n', {
      "m/main.tf": resource("plain", "a", 'key = "one"'),
    });
    const module = createFolder(repo.path("m"));
    await commit(module);
    await commit(repo);
    module.write("main.tf", resource("plain", "a", 'key = "two"'));
    await commit(module);
    await commit(repo);
    const { code, report } = await repo.upgrade(["--since=HEAD~1", "--dry-run"]);
    expect([code, found(report)]).toEqual([2, ["module.m.estate_plain.a replace"]]);
  });

  test("whose pending edits hide what the new release changes is held back", async () => {
    const main = (note) =>
      resource("strict", "cleared", `note = "${note}"`) +
      resource("plain", "renewed", `key = "${note}"`) +
      resource("respelled", "source") +
      resource("plain", "user", 'key = "${estate_plain.renewed.ref} ${estate_respelled.source.ref}"');
    const repo = await deployed(main("old"));
    // A setting that was made by hand, and that only the new release manages.
    repo.remote.write("main/cleared.json", '{"note":"old","modern":"by hand"}');
    repo.write("main.tf", main("new"));
    const { code, report } = await repo.upgrade(["estate@2", ...ONLY_PROVE]);
    expect([code, found(report)]).toEqual([
      2,
      expect.arrayContaining(["estate_strict.cleared update", "estate_plain.user replace"]),
    ]);
  });

  test("whose data source is only read during the apply keeps that on the deployed release", async () => {
    const main = (input) => `resource "terraform_data" "first" {\n  input = "${input}"\n}
data "estate_moving" "d" {\n  name       = "d"\n  depends_on = [terraform_data.first]\n}
${resource("plain", "user", "note = data.estate_moving.d.ref")}`;
    const repo = await deployed(main("old"));
    repo.write("main.tf", main("new"));
    const { code } = await repo.upgrade(["estate@2", "--no-edit"]);
    expect([code, repo.read("tfmux.yaml")]).toEqual([2, expect.stringContaining("estate_moving")]);
  });

  test("with an import block and an empty state is an error", async () => {
    const repo = await repository({
      "versions.tf": requiring("1.0.0"),
      "main.tf": `provider "estate" {}\nresource "terraform_data" "a" {}\n${resource("tiered", "b")}import {\n  to = terraform_data.a\n  id = "a"\n}\n`,
    });
    const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--engine=tofu", ...ONLY_PROVE]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("ITS STATE IS EMPTY")]);
  });

  test("of which one provider alias finds nothing is an error", async () => {
    const repo = await deployed(
      `variable "account" {\n  default = "prod"\n}\nprovider "estate" {\n  alias   = "far"\n  account = var.account\n}\n${resource("plain", "a")}module "m" {\n  source    = "./m"\n  providers = { estate = estate.far }\n}\n`,
      { "m/main.tf": requiring(">= 1.0") + resource("tiered", "b") },
    );
    const { code, stdout } = await repo.tfmux(["upgrade", "estate@2", "--var=account=dev", ...ONLY_PROVE]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("none of the resources of estate.far")]);
  });

  test("whose module was raised with the provider may add a module, but not a resource to the old one", async () => {
    const main = `data "estate_moving" "d" {\n  name = "d"\n}\n${resource("plain", "a")}${resource("plain", "extra", 'count = data.estate_moving.d.ref == "found-d" ? 0 : 1')}`;
    const calling = (name) => `module "${name}" {\n  source = "./${name}"\n}\n`;
    const repo = await deployed(calling("old"), { "old/main.tf": requiring("~> 1.0") + main });
    repo.write("old/main.tf", requiring("~> 2.0") + main);
    repo.write("new/main.tf", requiring("~> 2.0") + resource("strict", "b", 'modern = "x"'));
    await commit(repo);
    repo.write("more.tf", calling("new"));
    const { code, report } = await repo.upgrade(["estate@2", ...ONLY_PROVE]);
    expect([code, found(report).filter((one) => one.endsWith("create"))]).toEqual([
      2,
      ["module.old.estate_plain.extra[0] create"],
    ]);
  });

  test("whose lock is not committed is judged by --since after `init`", async () => {
    const repo = await deployed(resource("tiered", "a"));
    await commit(repo);
    await git(repo.dir, "rm", "--cached", LOCK);
    await git(repo.dir, "commit", "-m", "Ignore the lock");
    repo.write("versions.tf", requiring("~> 2.0"));
    await repo.engine(".", ["init", "-upgrade"]);
    const { code, report } = await repo.upgrade(["--since=HEAD", "--dry-run", ...ONLY_PROVE]);
    expect([code, found(report)]).toEqual([2, ["estate_tiered.a replace"]]);
  });

  test("whose lock is a link moves only with the roots that share it", async () => {
    const root = (name, type) => requiring(">= 1.0, < 2.0") + resource(type, name);
    const repo = await repository({ "dev/main.tf": root("a", "plain"), "prod/main.tf": root("b", "tiered") });
    for (const name of ["dev", "prod"]) {
      await repo.deploy(name);
      renameSync(repo.path(`${name}/${LOCK}`), repo.path("shared.lock.hcl"));
      symlinkSync("../shared.lock.hcl", repo.path(`${name}/${LOCK}`));
    }
    await commit(repo);
    const before = snapshot(repo.dir);
    const held = await repo.tfmux(["upgrade", "estate@2", ...ONLY_PROVE]);
    expect([held.code, snapshot(repo.dir)]).toEqual([2, before]);
    expect(held.stdout).toContain("shared.lock.hcl is also the lock of prod");

    const moved = await repo.tfmux(["upgrade", "estate@2", "--allow-replace=estate_tiered", ...ONLY_PROVE]);
    expect([moved.code, lstatSync(repo.path(`dev/${LOCK}`)).isSymbolicLink()]).toEqual([0, true]);
    expect(repo.read("shared.lock.hcl")).toContain('"2.0.0"');
    const judged = await repo.upgrade(["--since=HEAD", "--dry-run", ...ONLY_PROVE]);
    expect([judged.code, found(judged.report)]).toEqual([2, ["estate_tiered.b replace"]]);
  });
});

test.runIf(LONG)("under Pulumi, a secret that only data sources are given is not shown", async () => {
  const release = (read) => `import { defineProvider, t } from "tfmux";
const lookup = (read) => ({ schema: { name: t.string().required(), ref: t.string().computed(), url: t.string().computed() }, read });
export default defineProvider({})
  .resource("shop_disk", { schema: { note: t.string() }, create() {}, update() {} })
  .dataSource("shop_lookup", lookup(({ config: { name } }) => { ${read} }));
`;
  const ref = (name) => ({
    "fn::invoke": { function: "shop:getLookup", arguments: { name }, return: "ref" },
  });
  const project = await pulumiProject({
    files: {
      "one.js": release('return { ref: "one", url: "http://" + name };'),
      "moved.js": release('return { ref: "two", url: "https://" + [...name].reverse().join("") };'),
      "strict.js": release('throw new Error("No such name: " + name);'),
    },
    manifest: "name: shop\nversion: 1.0.0\nproviders:\n  shop: { import: ./one.js }\n",
    program: {
      config: { token: { type: "string", secret: true } },
      resources: {
        disk: { type: "shop:Disk", properties: { note: ref("${token}") } },
        other: { type: "shop:Disk", properties: { note: ref({ "fn::secret": "MARK-KRAM-2" }) } },
      },
    },
  });
  await project.pulumi(["config", "set", "--stack=test", "--secret", "token", "MARK-KRAM-1"]);
  await project.up();
  for (const [file, said] of [
    ["moved", "url: (sensitive)"],
    ["strict", "No such name: [secret]"],
  ]) {
    const args = ["upgrade", `shop@./${file}.js`, "--dry-run", ...ONLY_PROVE];
    const { code, output } = await project.tfmux(args, { allowFailure: true });
    expect.soft([code, output]).toEqual([2, expect.stringContaining(said)]);
    expect.soft(output).not.toContain("MARK");
  }
});
