import { TfmuxError } from "../../base/index.js";
import { relax } from "../../rehearsal/index.js";
import { print, printJson, printTable } from "../output.js";
import { interruptibly } from "./interruptibly.js";

interface RelaxFlags {
  readonly manifest: string;
  readonly check?: boolean;
  readonly undo?: boolean;
  readonly json?: boolean;
}

/** `tfmux relax`: lets modules that ask for different releases share one root. */
export async function runRelax(providers: string[], flags: RelaxFlags): Promise<void> {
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
