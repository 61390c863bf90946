import { loadStatic } from "../../assembly/index.js";
import { readStatus, type Status, staticStatus } from "../../inventory/index.js";
import { printJson } from "../output.js";
import { printStatus } from "../reports/status.js";
import type { StateFlags } from "../usage/options.js";
import { interruptibly } from "./interruptibly.js";

/** `tfmux status`: shows which release each type is on, in each stack or root. */
export async function runStatus(flags: StateFlags & { json?: boolean }): Promise<void> {
  const pkg = await loadStatic(flags.manifest);
  const { status } = await interruptibly<{ status: Status }>((signal) =>
    pkg ? staticStatus(pkg, { ...flags, signal }) : readStatus({ ...flags, signal }),
  );
  (flags.json ? printJson : printStatus)(status);
  // Nothing is known to be unused if a state could not be read.
  if (!status.unused) process.exitCode = 1;
}
