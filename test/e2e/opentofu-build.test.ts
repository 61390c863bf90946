import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startRegistry, zip } from "../registry/index.js";
import { HERE } from "../registry/scene.js";
import { mirrorProvider, runCommand, tempFolder, tfmux, tools } from "../support/index.js";
import { LONG } from "../support/long.js";

test("a build warns of a version that others would pick up or have locked, and suits either engine", async () => {
  await mirrorProvider("random", "3.9.0");
  const folder = tempFolder();
  const run = (version, checks = "warn") => {
    const providers = { random: { source: "hashicorp/random", version: "3.9.0" } };
    folder.write("tfmux.yaml", { name: "acme", version, providers, checks });
    const args = ["build", "--for", "terraform", "--out", "out", "--address", "hashicorp/random"];
    return tfmux(args, { cwd: folder.dir });
  };
  expect((await run("3.9.100")).stderr).toMatch(/may take 3.9.100.*`version: 3.9.100-tfmux.1`/);
  expect(await run("3.9.100-tfmux.1")).toMatchObject({
    stdout: expect.stringMatching(/^Built registry.terraform.io\/hashicorp\/random.*`terraform init/s),
    stderr: "",
  });
  expect((await run("3.9.100-tfmux.1")).stderr).toBe("");
  expect((await run("3.9.100-tfmux.1", "off")).stderr).toMatch(/another build.*Raise `version`/);
});

test.runIf(LONG)(
  "a build in a repository that ignores node_modules runs from a checkout, and downloads its provider",
  async () => {
    const registry = await startRegistry();
    onTestFinished(() => registry.close());
    const binary = readFileSync(await tools.provider("random", "3.1.0"));
    await registry.publish("hashicorp/random", "3.1.0", {
      [HERE]: await zip({ "terraform-provider-random_v3.1.0_x5": binary }),
    });
    const [repository, checkout] = [tempFolder(), tempFolder()];
    const config = repository.write("cli.tfrc", registry.asDefault);
    const inFolder = ({ dir }) => ({
      cwd: dir,
      env: { TF_CLI_CONFIG_FILE: config, XDG_CACHE_HOME: tempFolder().dir, SSL_CERT_FILE: registry.caFile },
    });
    const providers = { random: { source: "hashicorp/random" } };
    repository.write("tfmux.yaml", { name: "acme", version: "1.0.0", providers });
    repository.write("main.tf.json", {
      terraform: { required_providers: { random: { source: "tfmux.local/local/acme" } } },
      resource: { random_pet: { a: {} } },
    });
    repository.write(".gitignore", "node_modules\ndist\n.terraform/\n");
    await tfmux(["build", "--for", "opentofu", "--out", "terraform.d/plugins"], inFolder(repository));
    const tofu = await tools.tofu();
    await runCommand(tofu, ["init"], inFolder(repository));
    for (const args of [["init"], ["add", "."], ["checkout-index", "--all", `--prefix=${checkout.dir}/`]])
      await runCommand("git", args, { cwd: repository.dir });

    await runCommand(tofu, ["init", "-lockfile=readonly"], inFolder(checkout));
    expect((await runCommand(tofu, ["plan", "-no-color"], inFolder(checkout))).stdout).toContain("1 to add");
  },
);
