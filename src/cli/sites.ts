import type { Command } from "commander";
import { TfmuxError } from "../base/index.js";
import { manifestOption } from "./shared.js";

/** The flags that say which stacks, roots and states a command is about. */
export interface SiteFlags {
  readonly manifest: string;
  readonly stack?: string[];
  readonly allStacks?: boolean;
  readonly root?: string[];
  readonly state?: string[];
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function siteOptions(command: Command): Command {
  return command
    .addOption(manifestOption())
    .option("--stack <name>", "a Pulumi stack (repeats; default: the selected one)", repeated)
    .option("--all-stacks", "every stack of the Pulumi project")
    .option("--root <dir>", "an OpenTofu or Terraform root (repeats; default: this folder)", repeated)
    .option("--state <file>", "an exported stack or a .tfstate; - is standard input (repeats)", repeated);
}

/** Runs `work` with a signal that Ctrl-C aborts, so that it can clean up or undo. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new TfmuxError("cancelled", "Interrupted."));
  process.once("SIGINT", abort).once("SIGTERM", abort);
  return work(controller.signal).finally(() => process.off("SIGINT", abort).off("SIGTERM", abort));
}
