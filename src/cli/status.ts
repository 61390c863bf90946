import type { Command } from "commander";
import { loadStatic } from "../assembly/index.js";
import type { Status } from "../inventory/index.js";
import { describePulumiBuild } from "./build-report.js";
import { examples, jsonOption, paint, print, printError, printJson, printTable, warn } from "./shared.js";
import { interruptibly, type SiteFlags, siteOptions } from "./sites.js";

/** `tfmux status`: which release each type is on, in each stack or root. */
export function registerStatus(program: Command): void {
  siteOptions(program.command("status"))
    .description("show which release last wrote each type, what is pending, and what nothing uses any more")
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux status --all-stacks", "tfmux status --root envs/dev --json"))
    .action(async (flags: SiteFlags & { json?: boolean }) => {
      const { readStatus, staticStatus } = await import("../inventory/index.js");
      const pkg = await loadStatic(flags.manifest);
      const { status } = await interruptibly<{ status: Status }>((signal) =>
        pkg ? staticStatus(pkg, { ...flags, signal }) : readStatus({ ...flags, signal }),
      );
      (flags.json ? printJson : printStatus)(status);
      if (!status.unused) process.exitCode = 1;
    });
}

/** `tfmux history prune`: drops what `status` finds unused. */
export function registerHistory(program: Command): void {
  const command = program.command("history").description("manage tfmux.history.json").command("prune");
  siteOptions(command)
    .description("drop the pins and retired routes that none of these stacks or roots uses")
    .option("--dry-run", "only list them")
    .option("--out <dir>", "the stand-alone plugin to build into")
    .addHelpText("after", examples("tfmux history prune --all-stacks"))
    .action(async (flags: SiteFlags & { dryRun?: boolean; out?: string }) => {
      if (!(flags.allStacks || flags.stack || flags.root || flags.state))
        command.error(
          "error: name everything that uses the manifest, with --all-stacks, --stack, --root or --state",
        );
      const { prune } = await import("../rehearsal/index.js");
      const { unused, written } = await interruptibly((signal) => prune({ ...flags, signal, warn }));
      printUnused(unused, written ? "Dropped" : "Unused");
      if (!written) return print("Nothing was changed.");
      print(`Wrote ${written.files.join(", ")}.`);
      print(written.plugin ? describePulumiBuild(written.plugin) : written.next);
    });
}

function printUnused({ pins, retired }: NonNullable<Status["unused"]>, verb: string): void {
  for (const [what, names] of Object.entries({ pins, "retired routes": retired })) {
    const more = names.length > 20 ? ` and ${names.length - 20} more` : "";
    if (names.length > 0) print(`${verb} ${what}: ${names.slice(0, 20).join(", ")}${more}`);
  }
}

function printStatus({ sites, unused }: Status): void {
  const COLOURS = { settled: "green", pending: "yellow", retired: "cyan" } as const;
  printTable(
    ["IN", "TYPE", "COUNT", "WRITTEN BY", "SERVED BY", "STATUS"],
    sites.flatMap(({ name, types }) =>
      types.map(({ type, resources, writtenBy, servedBy, standing }) => [
        name,
        type,
        String(resources.length),
        writtenBy ?? "unknown",
        servedBy ?? "none",
        paint(COLOURS[standing], standing),
      ]),
    ),
  );
  for (const { name, error } of sites) if (error) printError(`${name}: ${error}`);
  if (!unused || unused.pins.length + unused.retired.length === 0) return;
  print();
  printUnused(unused, "Unused");
  print("If nothing else uses the manifest, `tfmux history prune` with the same flags drops them.");
}
