import { spawn } from "node:child_process";
import { once } from "node:events";
import { sharedEnv } from "../test/support/index.js";
import { compare, measure, type Sample, type Scenario } from "./measure.js";
import { tfmuxPlugin } from "./plugin.js";

const BARE =
  'const s = require("net").createServer().listen(0, "127.0.0.1", () => console.log(s.address().port))';

async function toPort(file: string, args: string[]): Promise<Sample[]> {
  let stop = async (): Promise<unknown> => undefined;
  const sample = await measure((watch) => {
    const child = spawn(file, args, { env: { ...process.env, ...sharedEnv() } });
    watch(child.pid ?? Number.NaN);
    stop = () => Promise.all([once(child, "exit"), child.kill("SIGINT")]);
    return once(child.stdout, "data");
  });
  await stop();
  return [sample];
}

/** From spawn to the port on stdout. A start is short and noisy, so it is repeated more often. */
export const startup: Scenario = async (runs) => {
  const plugin = await tfmuxPlugin();
  const rows = [{ work: "Spawn to listening port", against: "bare node", time: 3, mib: 80 }];
  return compare(
    rows,
    runs * 7,
    () => toPort(plugin, []),
    () => toPort(process.execPath, ["-e", BARE]),
  );
};
