import type { Command } from "commander";
import { examples, jsonOption, print, printError, printJson, printTable, warn } from "./shared.js";
import { interruptibly } from "./sites.js";
import { type UnitFlags, unitOptions } from "./unit-flags.js";

/** `tfmux units`: what `upgrade` would rehearse with the same flags. */
export function registerUnits(program: Command): void {
  unitOptions(program.command("units"))
    .description("list the roots, workspaces, Terragrunt units and stacks that an upgrade would rehearse")
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux units", "tfmux units --json"))
    .action(async (flags: UnitFlags) => {
      const { findUnits } = await import("../rehearsal/index.js");
      const { units, skipped, failed } = await interruptibly((signal) =>
        findUnits({ ...flags, signal, warn }),
      );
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
    });
}
