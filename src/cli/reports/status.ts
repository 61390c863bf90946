import type { Status } from "../../inventory/index.js";
import { paint, print, printError, printTable } from "../output.js";

/** Prints the pins and retired routes that no state uses, after `verb`. */
export function printUnused({ pins, retired }: NonNullable<Status["unused"]>, verb: string): void {
  for (const [what, names] of Object.entries({ pins, "retired routes": retired })) {
    const more = names.length > 20 ? ` and ${names.length - 20} more` : "";
    if (names.length > 0) print(`${verb} ${what}: ${names.slice(0, 20).join(", ")}${more}`);
  }
}

/** Prints one row for each type of each stack or root. */
export function printStatus({ sites, unused }: Status): void {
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
