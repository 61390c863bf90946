import { type Command, InvalidArgumentError } from "commander";
import { repeated } from "./sites.js";

/** The flags that say which units `upgrade` and `units` are about, and how they are planned. */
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

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 1 or more.");
}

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
    .option("--jobs <count>", "how many units are planned at once (default: up to 4)", count)
    .option("-m, --manifest <file>", "the manifest (default: the tfmux.yaml of each root or project)")
    .option("--offline", "use only the cache and filesystem mirrors");
}
