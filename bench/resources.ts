import { chmodSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { pulumiProject, tempFolder, tools } from "../test/support/index.js";
import { compare, measure, measureCommand, type Sample, type Scenario } from "./measure.js";
import {
  checkAndCreate,
  checkAndDiff,
  inFlight,
  launch,
  type Made,
  peerSide,
  type Side,
  type Subject,
  struct,
  tfmuxSide,
  urnOf,
} from "./plugin.js";

const TOKEN = "random:index/id:Id";
const COUNT = 1000;
const NEWS = struct({ byteLength: 8 });

export async function randomSubject(): Promise<Subject> {
  return { name: "random", version: "3.9.0", path: await tools.provider("random", "3.9.0") };
}

/** Check and Create, then Check and a no-change Diff, each in a fresh plugin as in two runs of the engine. */
export async function createThenDiff(side: Side, count: number): Promise<Sample[]> {
  const made: Made[] = [];
  const samples: Sample[] = [];
  for (const phase of ["create", "diff"]) {
    const running = await side.start({});
    const job = async (index: number): Promise<void> => {
      const earlier = made[index];
      if (phase === "diff" && earlier) await checkAndDiff(running, earlier);
      else made[index] = await checkAndCreate(running, urnOf(TOKEN, `r${index}`), NEWS);
    };
    samples.push(
      await measure((watch) => {
        watch(running.pid);
        return inFlight(count, job);
      }),
    );
    await running.stop();
  }
  return samples;
}

/** Many small resources, with no engine in the way. */
export const calls: Scenario = async (runs) => {
  const subject = await randomSubject();
  const [ours, peer] = [await tfmuxSide(subject), await peerSide(subject)];
  const rows = ["Check and Create", "Check and Diff"].map((phase) => ({
    work: `1,000 random_id, 16 in flight: ${phase}`,
    against: "the peer",
    time: 0.8,
  }));
  return compare(
    rows,
    runs,
    () => createThenDiff(ours, COUNT),
    () => createThenDiff(peer, COUNT),
  );
};

/** A program of this folder, as one executable file. */
export async function bundled(name: string): Promise<string> {
  const outfile = tempFolder().path("relay.mjs");
  const js =
    '#!/usr/bin/env node\nconst require = process.getBuiltinModule("module").createRequire(import.meta.url);';
  const entryPoints = [join(import.meta.dirname, name)];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", banner: { js } });
  chmodSync(outfile, 0o755);
  return outfile;
}

/** Check and Diff through `relay.ts`, which has only the transport and the provider to wait for. */
export const callsFloor: Scenario = async (runs) => {
  const subject = await randomSubject();
  const project = await pulumiProject({ env: { RELAY_PROVIDER: subject.path } });
  const outfile = await bundled("relay.ts");

  const made = { urn: urnOf(TOKEN, "r"), id: "r", news: NEWS, inputs: NEWS, outputs: NEWS };
  async function relayed(): Promise<Sample[]> {
    const running = await launch(outfile, project);
    const sample = await measure((watch) => {
      watch(running.pid);
      return inFlight(COUNT, () => checkAndDiff(running, made));
    });
    await running.stop();
    return [sample];
  }
  const peer = await peerSide(subject);
  const row = { work: "Check and Diff, by a plugin that only relays", against: "the peer" };
  return compare([row], runs, relayed, async () => (await createThenDiff(peer, COUNT)).slice(1));
};

/** Deploys a program, and returns the measuring of a preview that changes nothing. */
export async function deployed({ project, add }: Side, resources: object): Promise<() => Promise<Sample[]>> {
  await add();
  project.setProgram({ resources });
  await project.up({ env: { PULUMI_SKIP_CHECKPOINTS: "true" } });
  return async () => [
    await measureCommand((options) => project.pulumi(["preview", "--expect-no-changes"], options)),
  ];
}

/** The same resources, through the engine. */
export const preview: Scenario = async (runs) => {
  const subject = await randomSubject();
  const resource = { type: TOKEN, properties: { byteLength: 8 } };
  const resources = Object.fromEntries(Array.from({ length: COUNT }, (_, index) => [`r${index}`, resource]));
  const ours = await deployed(await tfmuxSide(subject), resources);
  const peer = await deployed(await peerSide(subject), resources);
  return compare(
    [{ work: "No-change preview of those 1,000", against: "the peer", time: 0.85 }],
    runs,
    ours,
    peer,
  );
};
