/** The life of a pin under OpenTofu and Terraform: made, cloned, planned and lifted. */
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createFolder } from "../../src/testing/files.js";
import { startRegistry, zip } from "../registry/index.js";
import { ELSEWHERE, HERE } from "../registry/scene.js";
import { builtCli, mirrorProvider, runCommand, tempFolder, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";
import { pinnedRoot, REQUEST, requiring } from "../support/pins.js";

let registry;
beforeAll(async () => {
  registry = await startRegistry();
  for (const version of ["3.1.0", "4.3.0"]) {
    await mirrorProvider("tls", version);
    const name = `terraform-provider-tls_v${version}`;
    await registry.publish("hashicorp/tls", version, {
      [HERE]: await zip({ [name]: readFileSync(await tools.provider("tls", version)) }),
      [ELSEWHERE]: await zip({ [name]: `${version} for another machine` }),
    });
  }
});
afterAll(() => registry.close());

const KEY = 'resource "tls_private_key" "key" {\n  algorithm = "ECDSA"\n}\n';
const IGNORED = ".terraform/\n*.tfstate*\n*_override.tf\n*.zip\n";

test.each(LONG ? ["tofu", "terraform"] : ["tofu"])(
  "under %s, a pin is small, plans in a fresh clone, and goes by itself",
  async (engine) => {
    const executable = await tools[engine]();
    const top = tempFolder();
    const hosts = registry.asDefault + registry.asDefault.replace("opentofu.org", "terraform.io");
    top.write("cli.tfrc", hosts);
    /** A checkout on a machine of its own, which has Node and the engine, and no tfmux on its PATH. */
    function machine(name) {
      const folder = createFolder(top.path(name));
      const env = {
        PATH: [dirname(executable), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
        TF_CLI_CONFIG_FILE: top.path("cli.tfrc"),
        XDG_CACHE_HOME: top.path(`${name}-cache`),
        TF_PLUGIN_CACHE_DIR: createFolder(top.path(`${name}-plugins`)).dir,
        SSL_CERT_FILE: registry.caFile,
        NODE_EXTRA_CA_CERTS: undefined,
        CHECKPOINT_DISABLE: "1",
      };
      const options = { cwd: folder.dir, env };
      const user = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
      return {
        ...folder,
        env,
        git: async (...args) => (await runCommand("git", [...user, ...args], options)).stdout,
        engine: (args, more) => runCommand(executable, [...args, "-no-color"], { ...options, ...more }),
        tfmux: (...args) => tfmux(args, { ...options, allowFailure: true }),
      };
    }
    const plan = ["plan", "-detailed-exitcode"];

    const origin = machine("origin");
    origin.write(".gitignore", IGNORED);
    origin.write("main.tf", `${requiring("~> 3.1.0")}\n${KEY}`);
    origin.write("request.tf", REQUEST);
    await origin.engine(["init"]);
    await origin.engine(["apply", "-auto-approve"]);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Plain"]]) await origin.git(...args);
    const pinned = await origin.tfmux("upgrade", "tls@4.3.0", "--no-edit");
    expect([pinned.code, pinned.output]).toEqual([
      2,
      expect.stringContaining("tls_cert_request stays on 3.1.0"),
    ]);

    // As if the locks had been written on the other platform: of this one they have only the registry's `zh:`.
    origin.write(
      "tfmux.lock.json",
      origin.read("tfmux.lock.json").replace(/h1:[^"]+/g, `h1:${"A".repeat(43)}=`),
    );
    for (const args of [
      ["add", "."],
      ["commit", "-m", "Pin"],
    ])
      await origin.git(...args);
    const files = (await origin.git("diff", "--name-only", "HEAD~")).trim().split("\n");
    expect(files.filter((name) => name.endsWith(".zip"))).toHaveLength(5);
    expect(files.reduce((sum, name) => sum + statSync(origin.path(name)).size, 0)).toBeLessThan(10_000);

    const clone = machine("clone");
    await clone.git("clone", "-c", "core.autocrlf=true", origin.dir, ".");
    cpSync(origin.path("terraform.tfstate"), clone.path("terraform.tfstate"));
    expect(clone.read("tfmux.yaml")).toContain("\r\n");
    await clone.engine(["init"]);
    expect((await clone.engine(plan, { allowFailure: true })).output.replace(/\s+/g, " ")).toContain(
      "Install the latest tfmux, and then run: tfmux install",
    );
    const installed = await clone.tfmux("install");
    expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining(`${engine} init`) });
    await clone.engine(["init"]);
    await clone.engine(plan);
    expect(await clone.git("status", "--porcelain")).toBe("");
    if (LONG) {
      // The engine finds the hashes that other platforms need in the lock already.
      const hashes = () => clone.read(".terraform.lock.hcl").match(/h1:[^"]+/g);
      const locked = hashes();
      await clone.engine([
        "providers",
        "lock",
        "-platform=darwin_arm64",
        "-platform=windows_amd64",
        "-fs-mirror=terraform.d/plugins",
      ]);
      expect(hashes()).toEqual(locked);
      await clone.git("checkout", ".");
    }
    top.write("chdir.tfrc", `${hosts}\n${/^provider_installation \{.*^\}/ms.exec(installed.stdout)[0]}\n`);
    const relative = { cwd: top.dir, env: { ...clone.env, TF_CLI_CONFIG_FILE: "./chdir.tfrc" } };
    rmSync(clone.path(".terraform"), { recursive: true });
    await clone.engine(["-chdir=clone", "init"], relative);
    await clone.engine(["-chdir=clone", ...plan], relative);

    rmSync(clone.path("request.tf"));
    await clone.engine(["apply", "-auto-approve"]);
    expect(await clone.tfmux("upgrade", "tls@4.3.0")).toMatchObject({ code: 0 });
    await clone.git("add", ".");
    expect(await clone.git("diff", "--cached", "--name-status", "HEAD~")).toBe(
      "M\t.terraform.lock.hcl\nM\tmain.tf\nD\trequest.tf\n",
    );
    expect([clone.read("main.tf").replaceAll("\r", ""), existsSync(clone.path("terraform.d"))]).toEqual([
      `${requiring("~> 4.3.0")}\n${KEY}`,
      false,
    ]);
    await clone.engine(["init"]);
    await clone.engine(plan);
  },
);

test("what version 0.2.0 wrote still plans, and the next upgrade turns it into the small form", async () => {
  const root = await pinnedRoot();
  cpSync("test/fixtures/formats/pinned-root-0.2.0", root.dir, { recursive: true });
  // The fixture leaves out the build's 2.7 MB of runtime, so this one stands in, and the lock's hash is of no use.
  const build = root.path(`terraform.d/plugins/registry.opentofu.org/hashicorp/tls/4.3.0-tfmux.1/${HERE}`);
  for (const name of ["terraform.cjs", "terraform.bundle.cjs"])
    cpSync(join(dirname(await builtCli()), "runtime", name), join(build, "runtime", name));
  root.write(".terraform.lock.hcl", root.read(".terraform.lock.hcl").replace(/ +hashes = \[.*?\]\n/s, ""));
  root.useMirrors(root.path("terraform.d/plugins"));
  await root.engine("init");
  await root.engine("apply", "-auto-approve");
  const before = root.files();
  expect(await root.tfmux("install", "--frozen")).toMatchObject({ code: 0 });
  expect(root.files()).toEqual(before);

  expect(await root.tfmux("upgrade", "tls@4.3.0", "--no-edit")).toMatchObject({ code: 2 });
  const packages = readdirSync(dirname(dirname(build)));
  expect(packages).toEqual(Array(5).fill(expect.stringMatching(/_4\.3\.1-tfmux\.h\w+\.zip$/)));
  // The module's `>= 3.0` admits the pin.
  expect(readdirSync(root.path("legacy"))).toEqual(["main.tf"]);
  await root.engine("init");
  await root.engine("plan", "-detailed-exitcode");
  if (!LONG) return;

  root.write("main.tf", root.read("main.tf").replace(/resource "tls_cert_request".*?\n\}\n/s, ""));
  await root.engine("apply", "-auto-approve");
  const pruned = await root.tfmux("history", "prune", "--root", ".");
  expect([pruned.code, pruned.output]).toEqual([
    0,
    expect.stringContaining("Dropped pins: tls_cert_request"),
  ]);
  expect(root.read("tfmux.lock.json")).not.toContain("3.1.0");
  await root.engine("init");
  await root.engine("plan", "-detailed-exitcode");
});

test.runIf(LONG)("helm is pinned although its settings change shape", async () => {
  for (const version of ["2.17.0", "3.0.2"]) await mirrorProvider("helm", version);
  const root = await pinnedRoot();
  root.write("chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0\n");
  root.write("chart/templates/a.yaml", "kind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n");
  root.write(
    "main.tf",
    `${requiring("~> 2.17", "helm")}
provider "helm" {
  kubernetes {
    host = "${registry.url}"
  }
}

data "helm_template" "a" {
  name  = "a"
  chart = "./chart"
  set {
    name  = "name"
    value = "b"
  }
}

resource "terraform_data" "manifest" {
  input = data.helm_template.a.manifest
}
`,
  );
  await root.engine("init");
  await root.engine("apply", "-auto-approve");
  const { code, output } = await root.tfmux("upgrade", "helm@3.0.2", "--no-edit");
  expect([code, output]).toEqual([2, expect.stringContaining("helm_template stays on 2.17.0")]);
  expect(root.read("tfmux.yaml")).toContain("version: 2.17.0, main: true");
  await root.follow(output);
  await root.engine("init");
  await root.engine("plan", "-detailed-exitcode");
});

test.runIf(LONG)(
  "a build under an address of its own is upgraded into the small form, and can be made self-contained",
  async () => {
    const root = await pinnedRoot();
    const build = ["build", "--for", "opentofu", "--out", "terraform.d/plugins", "--platform", HERE];
    root.write(
      "tfmux.yaml",
      "name: tls\nversion: 1.0.0\nproviders:\n  own: { source: hashicorp/tls, version: 3.1.0 }\n",
    );
    root.write("main.tf", requiring("1.0.0").replace("hashicorp", "tfmux.local/local") + KEY + REQUEST);
    expect(await root.tfmux(...build)).toMatchObject({ code: 0 });
    root.useMirrors(root.path("terraform.d/plugins"));
    await root.engine("init");
    await root.engine("apply", "-auto-approve");
    const { code, output } = await root.tfmux("upgrade", "own@4.3.0", "--no-edit");
    expect([code, output]).toEqual([2, expect.stringContaining("tls_cert_request stays on 3.1.0")]);
    expect(Object.values(root.files()).join("").length).toBeLessThan(10_000);
    await root.engine("init");
    await root.engine("plan", "-detailed-exitcode");

    root.write("tfmux.yaml", root.read("tfmux.yaml").replace("1.0.0", "4.3.1-tfmux.1"));
    root.write("main.tf", root.read("main.tf").replace(/"[\d.]+-tfmux\.h\w+"/, '"4.3.1-tfmux.1"'));
    const carried = await root.tfmux(...build, "--self-contained", "--node", `${HERE}=${process.execPath}`);
    expect(carried).toMatchObject({ code: 0 });
    await root.engine("init", "-upgrade");
    const env = { ...root.options.env, PATH: "", XDG_CACHE_HOME: tempFolder().dir };
    await runCommand(await tools.tofu(), ["plan", "-detailed-exitcode"], { cwd: root.dir, env });
  },
);
