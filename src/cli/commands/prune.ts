import { prune } from "../../rehearsal/index.js";
import { print, warn } from "../output.js";
import { describePulumiBuild } from "../reports/build.js";
import { printUnused } from "../reports/status.js";
import type { StateFlags } from "../usage/options.js";
import { interruptibly } from "./interruptibly.js";

/** `tfmux history prune`: drops the pins and retired routes that `status` finds unused. */
export async function runPrune(flags: StateFlags & { dryRun?: boolean; out?: string }): Promise<void> {
  const { unused, written } = await interruptibly((signal) => prune({ ...flags, signal, warn }));
  printUnused(unused, written ? "Dropped" : "Unused");
  if (!written) return print("Nothing was changed.");
  print(`Wrote ${written.files.join(", ")}.`);
  print(written.plugin ? describePulumiBuild(written.plugin) : written.next);
}
