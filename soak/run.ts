import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { addPackage, faultyManifest, startPlugin } from "../test/support/faults/plugin.js";
import { createRemote, until } from "../test/support/faults/remote.js";
import { runCommand, tempFolder } from "../test/support/index.js";
import { createLane } from "./lane.js";

/** Each is a provider process with its own resources and its own random numbers, so that a seed repeats. */
const LANES = ["a", "b", "c", "d"];
const ROUNDS = 20;

/** What a soak did. */
export interface Soaked {
  readonly counts: ReadonlyMap<string, number>;
  /** The resident memory of the long-lived plugin after each round, in MiB. */
  readonly memory: readonly number[];
}

/** Runs random operations under faults. Rejects as soon as state and the model of the remote side disagree. */
export async function soak(
  operations: number,
  seed: number,
  progress?: (done: number, mebibytes: number) => void,
): Promise<Soaked> {
  const remote = createRemote(tempFolder().dir);
  const temporary = tempFolder().dir;
  // With a small heap, garbage does not pass for growth, and a leak soon ends the run.
  const env = { ...remote.env, TMPDIR: temporary, NODE_OPTIONS: "--max-old-space-size=96" };
  const [first, second] = [await faultyManifest(1, LANES), await faultyManifest(2, LANES)];
  const [older, newer] = [await addPackage(first, env), await addPackage(second, env)];
  const plugins = { earlier: await startPlugin(older, env), current: await startPlugin(newer, env) };
  const counts = new Map<string, number>();
  const memory: number[] = [];
  const world = {
    remote,
    plugins,
    spare: () => startPlugin(newer, env),
    count: (what: string) => void counts.set(what, (counts.get(what) ?? 0) + 1),
  };
  const lanes = LANES.map((key) => createLane(world, key, seed));
  try {
    for (let round = 1, done = 0; round <= ROUNDS; round++) {
      const end = Math.floor((operations * round) / ROUNDS);
      const outcomes = lanes.map(async (lane, index) => {
        for (let at = done; at < end; at++) if (at % lanes.length === index) await lane.operate(at);
      });
      await Promise.allSettled(outcomes);
      await Promise.all(outcomes);
      done = end;
      const { stdout } = await runCommand("ps", ["-o", "rss=", "-p", String(plugins.current.pid)]);
      memory.push(Number(stdout) / 1024);
      progress?.(done, Number(stdout) / 1024);
    }
    await Promise.all(lanes.map((lane) => lane.finish()));
    await Promise.all(Object.values(plugins).map((plugin) => plugin.shutDown()));
  } finally {
    await Promise.all(Object.values(plugins).map((plugin) => plugin.kill()));
  }
  assert.deepEqual(remote.objects(), [], "objects are left after every resource was destroyed");
  await until("every temporary folder to go", () => readdirSync(temporary).length === 0);
  // A long run outlasts the system's process numbers, so the name has to match too.
  const started = new Set(remote.processes().map(({ pid }) => pid));
  const isLeft = (line: string): boolean =>
    started.has(Number.parseInt(line, 10)) && /\/\S*faulty/.test(line);
  await until(
    "every provider to end",
    () => !execFileSync("ps", ["-Ao", "pid=,args="], { encoding: "utf8" }).split("\n").some(isLeft),
  );
  return { counts, memory };
}
