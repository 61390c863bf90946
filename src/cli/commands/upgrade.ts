import { createProgress } from "../../base/progress.js";
import { upgrade } from "../../rehearsal/index.js";
import { print, printJson, warn } from "../output.js";
import { MARKDOWN, TEXT } from "../reports/markup.js";
import { describeUpgrade } from "../reports/upgrade.js";
import type { UnitFlags } from "../usage/options.js";
import { interruptibly } from "./interruptibly.js";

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

/** `tfmux upgrade`: proves an upgrade with the engine's own plans, and writes it. `argv` starts at `upgrade`. */
export async function runUpgrade(
  providers: string[],
  flags: UpgradeFlags,
  argv: readonly string[],
): Promise<void> {
  let planning = "";
  const progress = createProgress("", undefined, (done, total) => `${done}/${total} planning ${planning}`, 0);
  function onProgress(done: number, total: number, units: readonly string[]): void {
    planning = units.join(", ");
    progress.update(done, total);
  }
  const report = await interruptibly((signal) =>
    upgrade({ ...flags, providers, signal, warn, onProgress }),
  ).finally(progress.finish);
  const dryRun = flags.dryRun === true;
  const statuses = { safe: 0, edited: dryRun ? 2 : 0, pinned: 2, held: 2, error: 1 };
  if (flags.json) printJson({ ...report, written: !dryRun && report.files.length > 0 });
  else print(describeUpgrade(flags.markdown ? MARKDOWN : TEXT, report, { dryRun, argv }));
  process.exitCode = statuses[report.verdict];
}
