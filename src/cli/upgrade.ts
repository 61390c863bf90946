import { type Command, Option } from "commander";
import { createProgress } from "../base/progress.js";
import { examples, jsonOption, print, printJson, warn } from "./shared.js";
import { interruptibly, repeated } from "./sites.js";
import { type UnitFlags, unitOptions } from "./unit-flags.js";

interface UpgradeFlags extends UnitFlags {
  readonly state?: string[];
  readonly since?: string;
  readonly allow?: string[];
  readonly allowReplace?: string[];
  readonly edit: boolean;
  readonly pin: boolean;
  readonly dryRun?: boolean;
  readonly markdown?: boolean;
  readonly out?: string;
}

const HELP = `
With no --root or --stack, it takes the root or Pulumi project in this folder, or else every one below it.

Exit status:
  0  every unit is proven on the plain new release; in a dry run, with no edit
  2  something is pinned or held back; in a dry run, also if it takes an edit
  1  a unit could not be planned, or another error; nothing is written
${examples(
  "tfmux upgrade aws@6.46.0",
  "tfmux upgrade aws@6 helm@3 --dry-run --markdown",
  "tfmux upgrade --since origin/main --dry-run",
  "tfmux upgrade aws@6 --var-file 'env/{workspace}.tfvars'",
)}`;

/** `tfmux upgrade`: proves an upgrade with the engine's own plans, and writes it. */
export function registerUpgrade(program: Command): void {
  const command = program
    .command("upgrade")
    .description("upgrade providers, prove that nothing changes, and pin what would")
    .argument(
      "[name[@version]...]",
      "a provider, and a release, a major or a constraint (default: the newest)",
    )
    .option("--dry-run", "only report")
    .option("--since <ref>", "judge the providers and modules that were raised since this git revision")
    .option("--allow <type|address>", "accept an update in place or a changed output (repeats)", repeated)
    .option("--allow-replace <type|address>", "accept a replacement (repeats)", repeated)
    .option("--no-edit", "make no edit but the versions")
    .option("--no-pin", "leave a unit that is held back as it is");
  unitOptions(command)
    .option(
      "--state <file>",
      "replay an exported stack's stored inputs; - is standard input (repeats)",
      repeated,
    )
    .option("--out <dir>", "the mirror or stand-alone plugin to build into")
    .addOption(jsonOption())
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .addHelpText("after", HELP)
    .action((providers: string[], flags: UpgradeFlags) =>
      interruptibly((signal) => run(providers, flags, program.args, signal)),
    );
}

async function run(
  providers: string[],
  flags: UpgradeFlags,
  argv: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const { upgrade } = await import("../rehearsal/index.js");
  const { describeUpgrade } = await import("./upgrade-report.js");
  const { MARKDOWN, TEXT } = await import("./markup.js");

  let planning = "";
  const progress = createProgress("", undefined, (done, total) => `${done}/${total} planning ${planning}`, 0);
  function onProgress(done: number, total: number, units: readonly string[]): void {
    planning = units.join(", ");
    progress.update(done, total);
  }
  const report = await upgrade({ ...flags, providers, signal, warn, onProgress }).finally(progress.finish);
  const dryRun = flags.dryRun === true;
  const statuses = { safe: 0, edited: dryRun ? 2 : 0, pinned: 2, held: 2, error: 1 };
  if (flags.json) printJson({ ...report, written: !dryRun && report.files.length > 0 });
  else print(describeUpgrade(flags.markdown ? MARKDOWN : TEXT, report, { dryRun, argv }));
  process.exitCode = statuses[report.verdict];
}
