import { type Command, Option } from "commander";
import { TfmuxError } from "../base/index.js";
import { examples, jsonOption, manifestOption, print, printJson, printTable } from "./shared.js";
import { interruptibly } from "./sites.js";

interface RelaxFlags {
  readonly manifest: string;
  readonly check?: boolean;
  readonly undo?: boolean;
  readonly json?: boolean;
}

/** `tfmux relax`: lets modules that ask for different releases share one root. */
export function registerRelax(program: Command): void {
  program
    .command("relax")
    .description("lift the version constraints of this root's modules, with override files")
    .argument("[provider...]", "a provider's type or address (default: those of the manifest)")
    .addOption(manifestOption())
    .option("--check", "change nothing, and fail if a file is missing or out of date")
    .addOption(new Option("--undo", "remove the files again").conflicts("check"))
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux relax aws", "tfmux relax aws --undo"))
    .action(run);
}

async function run(providers: string[], flags: RelaxFlags): Promise<void> {
  const { relax } = await import("../rehearsal/index.js");
  const relaxed = await interruptibly((signal) => relax({ ...flags, providers, signal }));
  const { command, constraints, written, removed } = relaxed;
  if (flags.json) printJson(relaxed);
  else if (constraints.length > 0) {
    printTable(
      ["MODULE", "PROVIDER", "ASKS FOR", "WHICH IS"],
      constraints.map((one) => [
        one.module,
        one.provider,
        one.constraint,
        one.releases.join(", ") || "no release here",
      ]),
    );
  }
  const stale = [...written, ...removed];
  if (flags.check && stale.length > 0)
    throw new TfmuxError("check", `Missing or out of date: ${stale.join(", ")}. Run this without --check.`);
  if (flags.json) return;
  if (removed.length > 0) print(`Removed ${removed.join(", ")}.`);
  if (stale.length === 0) print("Nothing had to be changed.");
  if (written.length === 0) return;
  print(`Wrote ${written.join(", ")}.`);
  print(
    `Run \`${command} init -upgrade -get=false\`. A module that is downloaded again needs this command again.`,
  );
}
