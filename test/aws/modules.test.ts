/** The guide in docs/upgrade/pins.md: from plain 5 through a mixed state to plain 6. */
import { cpSync, existsSync, renameSync } from "node:fs";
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

    const upgrade = ["upgrade", `aws@${NEW}`, "--no-edit", "--out", project.mirror];
    const main = project.read("main.tf");
    const mixed = await moto.record(async () => {
      const { code, output } = await run(...upgrade);
      expect([code, output]).toEqual([
        2,
        expect.stringContaining("module.legacy stays on the earlier release"),
      ]);
      expect(project.read("tfmux.yaml")).not.toContain("aws_eip");
      await project.run(["init"]);
      return project.apply();
    });
    const topics = ["orders", "refunds"].map((name) => `module.modern["${name}"].aws_sns_topic.this`);
    expect(mixed.result.actions).toEqual(Object.fromEntries(topics.map((topic) => [topic, "create"])));
    expect([...new Set(mixed.writes)].filter((write) => !write.startsWith("sns "))).toEqual([]);
    const release = ({ state }, address) => state.attributes(address).tfmux_release;
    expect(release(mixed.result, 'aws_instance.server["a"]')).toBe(`hashicorp/aws ${OLD}, schema version 1`);
    expect(release(mixed.result, "aws_vpc.main")).toContain(NEW);

    const { result: left, writes } = await moto.record(async () => {
      // Both releases take the module as it then is.
      edit("legacy/main.tf", "vpc      = true", 'domain   = "vpc"');
      edit("legacy/main.tf", / +cpu_core_count = .*\n/, "");
      edit("legacy/main.tf", ", < 6.0", "");
      // Release 6 raises the schema version of aws_instance, so its state is upgraded through tfmux first.
      const moving = await run(...upgrade);
      expect([moving.code, moving.output]).toEqual([2, expect.stringContaining("Apply once")]);
      await project.run(["init"]);
      const moved = await project.apply();
      expect(moved.actions).toEqual({});
      expect(release(moved, 'aws_instance.server["a"]')).toBe(`hashicorp/aws ${NEW}, schema version 2`);

      const lifting = await run(...upgrade);
      expect([lifting.code, lifting.output]).toEqual([0, expect.stringContaining("proven safe")]);
      const own = ["tfmux.yaml", "tfmux.lock.json", "terraform.d", "legacy/tfmux_override.tf"];
      expect([own.filter((name) => existsSync(project.path(name))), project.read("main.tf")]).toEqual([
        [],
        main,
      ]);
      await project.run(["init"]);
      return project.apply();
    });
    expect([left.actions, writes, left.state.outputs]).toEqual([{}, [], outputs]);
    expect(left.state.attributes("aws_vpc.main")).not.toHaveProperty("tfmux_release");
    await project.destroy();
    expect(moto.strays).toEqual([]);
  },
  1_200_000,
);
