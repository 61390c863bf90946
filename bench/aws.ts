import { rmSync } from "node:fs";
import { startMoto } from "../test/aws/moto.js";
import { tempFolder, tools } from "../test/support/index.js";
import { compare, measure, measureCommand, type Result, type Sample, type Scenario } from "./measure.js";
import { checkAndCreate, peerSide, type Side, type Subject, struct, tfmuxSide, urnOf } from "./plugin.js";
import { deployed } from "./resources.js";

export const VPC = { type: "aws:index/vpc:Vpc", properties: { cidrBlock: "10.0.0.0/16" } };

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

export function underTerraformNames(values: object): Record<string, unknown> {
  const snakeCase = (name: string): string =>
    name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [snakeCase(name), value]));
}

/** The measuring of a plugin from its spawn to its first plan. */
export const firstPlan = (side: Side, settings: object) => async (): Promise<Sample[]> => {
  let stop = async (): Promise<void> => {};
  const sample = await measure(async (watch) => {
    const running = await side.start(settings, watch);
    stop = running.stop;
    await checkAndCreate(running, urnOf(VPC.type, "main"), struct(VPC.properties), true);
  });
  await stop();
  return [sample];
};

export const awsPlan: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const row = {
      work: "AWS, warm cache: spawn to first planned aws_vpc",
      against: "the peer",
      time: 0.2,
      memory: 0.55,
    };
    return compare(
      [row],
      runs * 3,
      firstPlan(await tfmuxSide(subject), settings),
      firstPlan(await peerSide(subject), settings),
    );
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

/** Deploys resources on the emulator, and returns the measuring of a preview that changes nothing. */
export function deployedOnAws(side: Side, settings: object, resources: object): ReturnType<typeof deployed> {
  const config = Object.entries(settings).map(([key, value]) => [`aws:${key}`, String(value)]);
  side.project.setConfig(Object.fromEntries(config));
  return deployed(side, resources);
}

export const awsPreview: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const row = {
      work: "No-change YAML preview of one resource, all of AWS",
      against: "the peer",
      time: 0.2,
    };
    return compare(
      [row],
      runs,
      await deployedOnAws(await tfmuxSide(subject), settings, { main: VPC }),
      await deployedOnAws(await peerSide(subject), settings, { main: VPC }),
    );
  });

const policy = (statement: object): string =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] });

/** Ten types that the emulator creates quickly, each with the properties of a resource that has a given name. */
export const TEN_TYPES: Readonly<Record<string, (name: string) => object>> = {
  aws_cloudwatch_event_rule: (name) => ({ name, scheduleExpression: "rate(5 minutes)" }),
  aws_cloudwatch_log_group: (name) => ({ name, retentionInDays: 7 }),
  aws_ecr_repository: (name) => ({ name }),
  aws_iam_group: (name) => ({ name }),
  aws_iam_policy: (name) => ({ name, policy: policy({ Action: "s3:GetObject", Resource: "*" }) }),
  aws_iam_role: (name) => ({
    name,
    assumeRolePolicy: policy({ Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }),
  }),
  aws_iam_user: (name) => ({ name, tags: { team: "platform" } }),
  aws_sns_topic: (name) => ({ name }),
  aws_ssm_parameter: (name) => ({ name, type: "String", value: "text" }),
  aws_vpc: (name) => ({ ...VPC.properties, tags: { Name: name } }),
};

/** Twenty resources of each type. Both sides share one emulator, so each has its own prefix for names. */
export function manyResources(prefix: string): object {
  const entries = Object.entries(TEN_TYPES).flatMap(([type, properties]) => {
    const member = type.slice("aws".length).replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    return Array.from({ length: 20 }, (_, index) => [
      `${member}${index}`,
      { type: `aws:${member}`, properties: properties(`${prefix}-${index}`) },
    ]);
  });
  return Object.fromEntries(entries);
}

export const awsMany: Scenario = (runs) =>
  withAws(async (subject, settings) => {
    const row = {
      work: "No-change YAML preview of 200 AWS resources of ten types",
      against: "the peer, with only those types",
      time: 0.5,
    };
    return compare(
      [row],
      runs,
      await deployedOnAws(await tfmuxSide(subject), settings, manyResources("ours")),
      await deployedOnAws(await peerSide(subject, Object.keys(TEN_TYPES)), settings, manyResources("peer")),
    );
  });
