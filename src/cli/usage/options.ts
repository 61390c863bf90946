/** The options and help texts that several commands have in common. */
import { type Command, InvalidArgumentError, Option } from "commander";

/** Collects the values of an option that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** `--manifest FILE`, which is `./tfmux.yaml` unless given. */
export function manifestOption(): Option {
  return new Option("-m, --manifest <file>", "the manifest").default("tfmux.yaml");
}

/** `--json`, for commands that report. */
export function jsonOption(): Option {
  return new Option("--json", "print JSON");
}

/** `--offline`, for commands that may download a provider. */
export function offlineOption(): Option {
  return new Option("--offline", "use only the cache and filesystem mirrors");
}

/** Help text that lists example command lines. */
export function examples(...lines: readonly string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** The flags that say which stacks, roots and state files `status` and `history prune` read. */
export interface StateFlags {
  readonly manifest: string;
  readonly stack?: string[];
  readonly allStacks?: boolean;
  readonly root?: string[];
  readonly state?: string[];
}

/** Adds the options of {@link StateFlags}. */
export function stateOptions(command: Command): Command {
  return command
    .addOption(manifestOption())
    .option("--stack <name>", "a Pulumi stack (repeats; default: the selected one)", repeated)
    .option("--all-stacks", "every stack of the Pulumi project")
    .option("--root <dir>", "an OpenTofu or Terraform root (repeats; default: this folder)", repeated)
    .option("--state <file>", "an exported stack or a .tfstate; - is standard input (repeats)", repeated);
}

/** The flags that say which units `upgrade` and `units` are about, and how those are planned. */
export interface UnitFlags {
  readonly manifest?: string;
  readonly root?: string[];
  readonly stack?: string[];
  readonly allStacks?: boolean;
  readonly workspace?: string[];
  readonly varFile?: string[];
  readonly var?: string[];
  readonly units?: string;
  readonly engine?: string;
  readonly jobs?: number;
  readonly offline?: boolean;
  readonly json?: boolean;
}

function positiveInteger(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 1 or more.");
}

/** Adds the options of {@link UnitFlags}, except `--json`. */
export function unitOptions(command: Command): Command {
  return command
    .option("--root <dir>", "an OpenTofu or Terraform root, or a Terragrunt unit (repeats)", repeated)
    .option("--stack <name>", "a Pulumi stack (repeats; default: the selected one)", repeated)
    .option("--all-stacks", "every stack of the Pulumi project")
    .option("--workspace <name>", "a workspace (repeats; default: every one of each root)", repeated)
    .option("--var-file <file>", "relative to each root; may hold {workspace} and {root} (repeats)", repeated)
    .option("--var <name=value>", "a variable (repeats)", repeated)
    .option("--units <file>", "how roots are planned (default: tfmux.units.yaml, if there is one)")
    .option("--engine <tofu|terraform|path>", "the engine, where the files do not show which")
    .option("--jobs <count>", "how many units are planned at once (default: up to 4)", positiveInteger)
    .option("-m, --manifest <file>", "the manifest (default: the tfmux.yaml of each root or project)")
    .addOption(offlineOption());
}
