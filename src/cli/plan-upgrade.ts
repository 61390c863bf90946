import type { Command } from "commander";
import { TfmuxError } from "../base/index.js";
import { createProgress } from "../base/progress.js";
import { examples, jsonOption, manifestOption, warn } from "./shared.js";
import { repeated } from "./sites.js";

interface PlanUpgradeFlags {
  readonly state: string[];
  readonly manifest: string;
  readonly upgrade?: true | string[];
  readonly json?: boolean;
}

/** `tfmux plan-upgrade`: what the manifest's providers would make of stored state. */
export function registerPlanUpgrade(program: Command): void {
  program
    .command("plan-upgrade")
    .description("try every resource of a state against the manifest, changing nothing")
    .requiredOption(
      "--state <file>",
      "an exported stack with its secrets shown, or a .tfstate; - is standard input (repeats)",
      repeated,
    )
    .addOption(manifestOption())
    .option(
      "--upgrade [name...]",
      "try the newest allowed version of these providers, or all, not the locked one",
    )
    .addOption(jsonOption())
    .addHelpText(
      "after",
      "\nExit status: 0 if every resource can be upgraded, 2 if some are blocked, 1 for an error.",
    )
    .addHelpText(
      "after",
      examples(
        "pulumi stack export --show-secrets > stack.json && tfmux plan-upgrade --state stack.json",
        "tfmux plan-upgrade --state terraform.tfstate --upgrade aws --json",
      ),
    )
    .action(planUpgrade);
}

async function planUpgrade(flags: PlanUpgradeFlags): Promise<void> {
  const { pinsFor, readStateFile, subjectsOf, tryUpgrades } = await import("../rehearsal/index.js");
  const { loadDefinition } = await import("../assembly/index.js");
  const { publishDefinition } = await import("../pulumi/package/index.js");
  const { describeOthers, printReport, printReportJson } = await import("./plan-upgrade-report.js");

  const states = await Promise.all([...new Set(flags.state)].map(readStateFile));
  const pkg = await publishDefinition(
    await loadDefinition(flags.manifest, { dryRun: true, upgrade: flags.upgrade, warn }),
    {
      write: false,
    },
  );
  try {
    const { subjects, others } = subjectsOf(pkg, states);
    if (subjects.length === 0 && others.size > 0) {
      throw new TfmuxError(
        "usage",
        `${flags.manifest} serves none of the resources in ${flags.state.join(", ")}, which belong to ${describeOthers(others)}. ` +
          "`tfmux init --from-state` writes a manifest that adopts them.",
      );
    }
    const progress = createProgress("resources", undefined, (done, total) => `${done}/${total}`);
    const trials = await tryUpgrades(subjects, (done) => progress.update(done, subjects.length)).finally(
      progress.finish,
    );
    (flags.json ? printReportJson : printReport)({ trials, others, pins: pinsFor(pkg, trials) });
    if (trials.some(({ outcome }) => outcome === "blocked")) process.exitCode = 2;
  } finally {
    await pkg.muxer.close();
  }
}
