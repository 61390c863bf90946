/** The `tfmux` commands that only read, with a warm cache, against the start of a Node that does nothing. */
import { builtCli, mirrorProvider, pulumiProject, runCommand, sharedEnv } from "../test/support/index.js";
import { compare, measureCommand, type Result, type Sample, type Scenario } from "./measure.js";

/** The first runs of a command also fill V8's code cache. */
const WARM_UP_RUNS = 4;

async function timeCommands(
  [name, version]: readonly [string, string],
  commands: readonly (readonly [args: readonly string[], target?: number])[],
  runs: number,
): Promise<Result[]> {
  await mirrorProvider(name, version);
  const manifest = { name, version, providers: { [name]: { source: `hashicorp/${name}`, version } } };
  const project = await pulumiProject({ files: { "tfmux.yaml": manifest } });
  // A build writes the history, which `routes` and `check` then have to read.
  await project.tfmux(["build", "--for", "pulumi", "--out", "plugin"]);
  const node = (args: readonly string[]) => async (): Promise<Sample[]> => [
    await measureCommand((options) =>
      runCommand(process.execPath, args, { ...options, cwd: project.dir, env: sharedEnv() }),
    ),
  ];
  const results: Result[] = [];
  for (const [args, time] of commands) {
    const ours = node([await builtCli(), ...args]);
    for (let run = 0; run < WARM_UP_RUNS; run++) await ours();
    const row = { work: `tfmux ${args.join(" ")}, with ${name}`, against: "bare node", time };
    results.push(...(await compare([row], runs * 3, ours, node(["-e", ""]))));
  }
  return results;
}

export const commands: Scenario = async (runs) => [
  ...(await timeCommands(
    ["random", "3.9.0"],
    [[["--help"], 3], [["install"], 5], [["routes"]], [["check"]], [["schema"]]],
    runs,
  )),
  ...(await timeCommands(
    ["aws", "6.46.0"],
    [[["install"], 5], [["routes"], 10], [["check"], 10], [["schema"]]],
    runs,
  )),
];
