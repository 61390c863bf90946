/** The `tfmux` commands that run no engine, with a warm cache, against the start of a Node that does nothing. */
import {
  builtCli,
  mirrorProvider,
  pulumiProject,
  rootEnv,
  runCommand,
  sharedEnv,
  terraformProject,
} from "../test/support/index.js";
import { compare, measureCommand, type Result, type Sample, type Scenario } from "./measure.js";

/** The first runs of a command also fill V8's code cache. */
const WARM_UP_RUNS = 4;

/** A provider, the release before it, and how many resources and roots its project has. */
interface Size {
  readonly name: string;
  readonly releases: readonly [earlier: string, current: string];
  readonly resources: number;
  readonly roots: number;
}

type Command = readonly [args: string, target?: number];

/** A state file with one instance of each type in turn. */
function stateOf({ name, resources }: Size, types: readonly string[]): object {
  const resource = (_: unknown, index: number): object => ({
    mode: "managed",
    type: types[index % types.length],
    name: `r${index}`,
    provider: `provider["registry.opentofu.org/hashicorp/${name}"]`,
    instances: [{ schema_version: 0, attributes: { id: String(index) } }],
  });
  return {
    version: 4,
    terraform_version: "1.11.5",
    serial: 1,
    lineage: "bench",
    resources: Array.from({ length: resources }, resource),
  };
}

async function timeCommands(size: Size, first: readonly Command[], runs: number): Promise<Result[]> {
  const { name, releases } = size;
  const [source, version] = [`hashicorp/${name}`, releases[1]];
  for (const release of releases) await mirrorProvider(name, release);
  const manifest = { name, version, providers: { [name]: { source, version } } };
  const project = await pulumiProject({ files: { "tfmux.yaml": manifest } });
  // A build writes the history, which `routes` and `check` then have to read.
  await project.tfmux(["build", "--for", "pulumi", "--out", "plugin"]);
  project.write(
    "state.json",
    stateOf(size, Object.keys(JSON.parse(project.read("tfmux.history.json")).packages[name].resources)),
  );
  const repository = await terraformProject("tofu");
  for (let root = 0; root < size.roots; root++) {
    repository.write(`r${root}/main.tf`, `terraform {\n  backend "local" {}\n}\nprovider "${name}" {}\n`);
    repository.write(`r${root}/terraform.tfstate`, stateOf({ ...size, resources: 0 }, []));
  }

  const commands: Command[] = [
    ...first,
    ["schema"],
    ["status --state state.json"],
    [`compare ${releases.map((release) => `${source}@${release}`).join(" ")}`],
    ["build --for pulumi --out plugin"],
    [`build --for opentofu --out mirror --address example.com/acme/${name}`],
    [`init --force -m other/tfmux.yaml ${source}@${version}`],
    ["units --engine tofu"],
  ];
  const results: Result[] = [];
  for (const [args, time] of commands) {
    const place = args.startsWith("units")
      ? { cwd: repository.dir, env: { ...sharedEnv(), ...rootEnv(repository) } }
      : { cwd: project.dir, env: sharedEnv() };
    const node = (argv: readonly string[]) => async (): Promise<Sample[]> => [
      await measureCommand((options) => runCommand(process.execPath, argv, { ...options, ...place })),
    ];
    const ours = node([await builtCli(), ...args.split(" ")]);
    for (let run = 0; run < WARM_UP_RUNS; run++) await ours();
    const row = { work: `tfmux ${args}, with ${name}`, against: "bare node", time };
    results.push(...(await compare([row], runs * 3, ours, node(["-e", ""]))));
  }
  return results;
}

export const commands: Scenario = async (runs) => [
  ...(await timeCommands(
    { name: "random", releases: ["3.1.0", "3.9.0"], resources: 10, roots: 1 },
    [["--help", 3], ["install", 5], ["routes"], ["check"]],
    runs,
  )),
  ...(await timeCommands(
    { name: "aws", releases: ["5.100.0", "6.46.0"], resources: 2000, roots: 50 },
    [
      ["install", 5],
      ["routes", 10],
      ["check", 10],
    ],
    runs,
  )),
];
