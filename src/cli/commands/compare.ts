import { compareSchemas, withDeprecationTexts } from "../../compare/index.js";
import { findRelease, readStateFile, typesInState } from "../../inventory/index.js";
import { printJson, warn } from "../output.js";
import { printComparison } from "../reports/compare.js";

interface CompareFlags {
  readonly state?: string;
  readonly all?: boolean;
  readonly offline?: boolean;
  readonly exitCode?: boolean;
  readonly json?: boolean;
}

/** `tfmux compare`: lists what changes between two releases of a provider. */
export async function runCompare(
  oldArgument: string,
  newArgument: string,
  flags: CompareFlags,
): Promise<void> {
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
