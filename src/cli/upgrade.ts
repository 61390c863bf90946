import { type Command, Option } from "commander";
import { createProgress } from "../base/progress.js";
import { examples, jsonOption, print, printJson, warn } from "./shared.js";
import { interruptibly, type SiteFlags, siteOptions } from "./sites.js";

interface UpgradeFlags extends SiteFlags {
  readonly dryRun?: boolean;
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly out?: string;
  readonly offline?: boolean;
}

/** `tfmux upgrade`: rehearses an upgrade, moves what is clean and pins the rest. */
export function registerUpgrade(program: Command): void {
  siteOptions(program.command("upgrade"))
    .description("rehearse an upgrade on real stacks or roots, move what is clean, and pin the rest")
    .argument(
      "<name[@version]>",
      "a provider's key, type or address, and a release or constraint (default: the newest)",
    )
    .option("--dry-run", "only report")
    .option("--out <dir>", "the mirror or stand-alone plugin to build into")
    .option("--offline", "use only the cache and filesystem mirrors")
    .addOption(jsonOption())
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .addHelpText(
      "after",
      "\nExit status: 0 if everything moves, 2 if something is held back, 1 for an error.",
    )
    .addHelpText(
      "after",
      examples(
        "tfmux upgrade aws@6.46.0 --dry-run",
        "tfmux upgrade aws@6.46.0 --all-stacks --markdown",
        "tfmux upgrade aws@6.46.0 --root envs/dev --root envs/prod",
      ),
    )
    .action((provider: string, flags: UpgradeFlags) =>
      interruptibly((signal) => upgrade(provider, flags, signal)),
    );
}

async function upgrade(provider: string, flags: UpgradeFlags, signal: AbortSignal): Promise<void> {
  const { rehearseUpgrade } = await import("../rehearsal/index.js");
  const { describeUpgrade } = await import("./upgrade-report.js");
  const { MARKDOWN, TEXT } = await import("./markup.js");

  const progress = createProgress("rehearsed", undefined, (done, total) => `${Math.floor(done)}/${total}`);
  const options = { ...flags, provider, signal, warn, onProgress: progress.update };
  const rehearsed = await rehearseUpgrade(options).finally(progress.finish);
  const { report, isPlain = false } = rehearsed;
  const adopted = flags.dryRun ? undefined : await rehearsed.write(options);
  if (flags.json) printJson({ ...report, written: adopted ?? null });
  else {
    const done = { adopted, dryRun: flags.dryRun === true, isPlain };
    print(describeUpgrade(flags.markdown ? MARKDOWN : TEXT, report, done));
  }
  process.exitCode = report.sites.some(({ error }) => error) ? 1 : report.moves === "all" ? 0 : 2;
}
