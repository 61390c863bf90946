import type { Command } from "commander";
import { examples, jsonOption, printJson, warn } from "./shared.js";

interface CompareFlags {
  readonly state?: string;
  readonly all?: boolean;
  readonly offline?: boolean;
  readonly exitCode?: boolean;
  readonly json?: boolean;
}

/** `tfmux compare`: what changes between two releases of a provider. */
export function registerCompare(program: Command): void {
  program
    .command("compare")
    .description("list what changes between two releases of a provider, breaking changes first")
    .argument("<old>", "a provider binary, SOURCE@VERSION or plugin:NAME@VERSION")
    .argument("<new>", "the same, for the release to move to")
    .option("--state <file>", "only the resource types in this exported stack or .tfstate")
    .option("--all", "list the additions too")
    .option("--exit-code", "exit with status 2 if there is a breaking change")
    .option("--offline", "use only the cache and filesystem mirrors")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "tfmux compare hashicorp/aws@5.100.0 hashicorp/aws@6.46.0 --state stack.json",
        "tfmux compare hashicorp/random@3.1.0 ./bin/terraform-provider-random --json",
      ),
    )
    .action(compare);
}

async function compare(oldArgument: string, newArgument: string, flags: CompareFlags): Promise<void> {
  const { compareSchemas, withDeprecationTexts } = await import("../compare/index.js");
  const { findRelease, readStateFile, typesInState } = await import("../inventory/index.js");
  const { printComparison } = await import("./compare-report.js");

  const state = flags.state === undefined ? undefined : await readStateFile(flags.state);
  const options = { offline: flags.offline, warn };
  const [from, to] = await Promise.all([
    findRelease(oldArgument, options),
    findRelease(newArgument, options),
  ]);
  try {
    const [before, after] = await Promise.all([from.provider.schema(), to.provider.schema()]);
    const only = state && typesInState(state, before.resources, warn, from.nameOf);
    const found = compareSchemas(before, after, only);
    // A static plugin's schema has Pulumi's names already, and all the texts that there are.
    const findings = from.nameOf
      ? found.filter(({ change }) => change !== "pulumi-renamed")
      : await withDeprecationTexts(found, from.provider, to.provider);
    if (flags.json)
      printJson({ old: from.origin, new: to.origin, types: only ? [...only].sort() : null, findings });
    else printComparison({ from: from.label, to: to.label, findings, only, all: flags.all });
    if (flags.exitCode && findings.some(({ severity }) => severity === "breaking")) process.exitCode = 2;
  } finally {
    await Promise.all([from.provider.close(), to.provider.close()]);
  }
}
