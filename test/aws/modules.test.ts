/** The guide in docs/opentofu.md: from plain 5 through a mixed state to plain 6. */
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addToMirror } from "../../src/testing/files.js";
import { mirrorProvider, rootEnv, terraformProject, tfmux, tools } from "../support/index.js";
import { startMoto } from "./moto.js";

const [OLD, NEW] = ["5.100.0", "6.46.0"];
const HOSTS = { tofu: "registry.opentofu.org", terraform: "registry.terraform.io" };
let moto;

beforeAll(async () => {
  for (const version of [OLD, NEW]) await mirrorProvider("aws", version);
  moto = await startMoto();
});
afterAll(() => moto?.close());

test.each(["tofu", "terraform"])(
  "%s upgrades one module at a time, with no write",
  async (engine) => {
    const project = await terraformProject(engine, moto.env);
    const env = { ...moto.env, ...rootEnv(project) };
    const run = (...args) => tfmux(args, { cwd: project.dir, env, allowFailure: true });
    const edit = (file, from, to) => project.write(file, project.read(file).replace(from, to));
    for (const version of [OLD, NEW])
      addToMirror(
        project.mirror,
        `${HOSTS[engine]}/hashicorp/aws`,
        version,
        await tools.provider("aws", version),
      );
    cpSync("examples/opentofu-modules", project.dir, { recursive: true });
    await project.run(["init"]);
    const { outputs } = (await project.apply()).state;

    renameSync(project.path("modern.tf.later"), project.path("modern.tf"));
    expect((await project.run(["init"], { allowFailure: true })).code).toBe(1);

    const mixed = await moto.record(async () => {
      const { code, stdout, output } = await run("upgrade", `aws@${NEW}`, "--out", project.mirror);
      expect([code, output]).toEqual([2, expect.stringContaining("1 module is held back")]);
      expect(stdout).toMatch(
        /module\.legacy stays on 5\.100\.0.*aws_eip, aws_instance.*module\.modern moves/s,
      );
      expect(project.read("tfmux.yaml")).not.toContain("aws_eip");

      edit("versions.tf", `"${OLD}"`, /version = (".*")/.exec(stdout)[1]);
      const [alias, providers] = [/ +alias +=.*\n.*tfmux_alias.*\n/, / +providers = .*\n/].map(
        (line) => line.exec(stdout)[0],
      );
      edit("main.tf", /provider "aws" \{\n(.*?\n\}\n)/s, `$&provider "aws" {\n${alias}$1`);
      edit("main.tf", 'module "legacy" {\n', `$&${providers}`);
      await project.run(/run `\w+ (.*)`/.exec(stdout)[1].split(" "));
      return project.apply();
    });
    const topics = ["orders", "refunds"].map((name) => `module.modern["${name}"].aws_sns_topic.this`);
    expect(mixed.result.actions).toEqual(Object.fromEntries(topics.map((topic) => [topic, "create"])));
    expect([...new Set(mixed.writes)].filter((write) => !write.startsWith("sns "))).toEqual([]);
    const release = ({ state }, address) => state.attributes(address).tfmux_release;
    expect(release(mixed.result, 'aws_instance.server["a"]')).toBe(`hashicorp/aws ${OLD}, schema version 1`);
    expect(release(mixed.result, "aws_vpc.main")).toContain(NEW);

    const { result: left, writes } = await moto.record(async () => {
      // The module's `vpc = true` is refused by name on the new release.
      const aliased = project.read("main.tf");
      edit("main.tf", / +providers = .*\n/, "");
      const refused = await project.plan({ allowFailure: true });
      expect(refused.errors.join()).toMatch(/served by hashicorp\/aws 6\.46\.0.*has no "vpc".*5\.100\.0/);

      edit("legacy/main.tf", "vpc      = true", 'domain   = "vpc"');
      edit("legacy/main.tf", /aws_eip(" "|\.)server/g, "aws_eip$1public");
      edit("legacy/main.tf", "aws_eip.this", "aws_eip.server");
      const moved = await project.apply();
      expect(new Set(Object.values(moved.actions))).toEqual(new Set(["move"]));
      expect(moved.warnings.join()).toContain("aws_instance is one way");
      expect(release(moved, 'aws_instance.server["a"]')).toBe(`hashicorp/aws ${NEW}, schema version 2`);

      const upgraded = project.read("main.tf");
      project.write("main.tf", aliased);
      expect((await project.plan({ allowFailure: true })).errors.join()).toContain(
        "aws_instance cannot go back",
      );

      project.write("main.tf", upgraded.replace(/provider "aws" \{\n +alias.*?\n\}\n/s, ""));
      edit("legacy/main.tf", / +cpu_core_count = .*\n/, "");
      edit("legacy/main.tf", ", < 6.0", "");
      edit("versions.tf", /"6.*"/, `"${NEW}"`);
      expect((await run("relax", "--undo")).code).toBe(0);
      expect(existsSync(project.path("legacy/tfmux_override.tf"))).toBe(false);
      rmSync(project.path("tfmux.yaml"));
      await project.run(["init", "-upgrade"]);
      return project.apply();
    });
    expect([left.actions, writes, left.state.outputs]).toEqual([{}, [], outputs]);
    expect(left.state.attributes("aws_vpc.main")).not.toHaveProperty("tfmux_release");
    await project.destroy();
    expect(moto.strays).toEqual([]);
  },
  1_200_000,
);
