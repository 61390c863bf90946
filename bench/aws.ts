import { rmSync } from "node:fs";
import { startMoto } from "../test/aws/moto.js";
import { tempFolder, tools } from "../test/support/index.js";
import { compare, measure, measureCommand, type Result, type Sample, type Scenario } from "./measure.js";
import { checkAndCreate, peerSide, type Side, type Subject, struct, tfmuxSide, urnOf } from "./plugin.js";
import { deployed } from "./resources.js";

const VPC = { type: "aws:index/vpc:Vpc", properties: { cidrBlock: "10.0.0.0/16" } };

/** Runs a benchmark on the whole AWS provider, against an emulator. `settings` are under Pulumi's names. */
export async function withAws(
  run: (subject: Subject, settings: Record<string, unknown>) => Promise<Result[]>,
): Promise<Result[]> {
  const moto = await startMoto();
  try {
    const path = await tools.provider("aws", "6.46.0");
    return await run({ name: "aws", version: "6.46.0", path, env: moto.env }, moto.config(""));
  } finally {
    await moto.close();
  }
}

export const awsPlan: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const plan = (side: Side) => async (): Promise<Sample[]> => {
      let stop = async (): Promise<void> => {};
      const sample = await measure(async (watch) => {
        const running = await side.start(settings, watch);
        stop = running.stop;
        await checkAndCreate(running, urnOf(VPC.type, "main"), struct(VPC.properties), true);
      });
      await stop();
      return [sample];
    };
    const row = {
      work: "AWS, warm cache: spawn to first planned aws_vpc",
      against: "the peer",
      time: 0.2,
      memory: 0.55,
    };
    return compare([row], runs * 3, plan(await tfmuxSide(subject)), plan(await peerSide(subject)));
  });

export const awsAdd: Scenario = (runs) =>
  withAws(async (subject) => {
    const add = (side: Side) => async (): Promise<Sample[]> => {
      const cache = tempFolder();
      rmSync(side.project.path("tfmux.history.json"), { force: true });
      const sample = await measureCommand((options) =>
        side.add({ ...options, env: { XDG_CACHE_HOME: cache.dir } }),
      );
      rmSync(cache.dir, { recursive: true });
      return [sample];
    };
    const row = { work: "package add of all of AWS, cold cache", against: "the peer", time: 0.2 };
    return compare([row], runs, add(await tfmuxSide(subject)), add(await peerSide(subject)));
  });

export const awsPreview: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const preview = (side: Side): ReturnType<typeof deployed> => {
      const config = Object.entries(settings).map(([key, value]) => [`aws:${key}`, String(value)]);
      side.project.setConfig(Object.fromEntries(config));
      return deployed(side, { main: VPC });
    };
    const row = {
      work: "No-change YAML preview of one resource, all of AWS",
      against: "the peer",
      time: 0.2,
    };
    return compare(
      [row],
      runs,
      await preview(await tfmuxSide(subject)),
      await preview(await peerSide(subject)),
    );
  });
