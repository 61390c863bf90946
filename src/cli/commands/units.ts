import { findUnits } from "../../rehearsal/index.js";
import { print, printError, printJson, printTable, warn } from "../output.js";
import type { UnitFlags } from "../usage/options.js";
import { interruptibly } from "./interruptibly.js";

/** `tfmux units`: lists what `upgrade` would rehearse with the same flags. */
export async function runUnits(flags: UnitFlags): Promise<void> {
  const { units, skipped, failed } = await interruptibly((signal) => findUnits({ ...flags, signal, warn }));
  if (flags.json) printJson({ units, notRehearsed: skipped });
  else {
    printTable(
      ["UNIT", "KIND", "ENGINE"],
      units.map(({ name, kind, engine }) => [name, kind, engine]),
    );
    if (skipped.length > 0) print("\nNot rehearsed");
    for (const { name, reason } of skipped) print(`  ${name}: ${reason}`);
  }
  for (const { name, error } of failed) printError(`${name}: ${error}`);
  if (failed.length > 0) process.exitCode = 1;
}
