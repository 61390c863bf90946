import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { TfmuxError } from "../base/index.js";
import type { Member } from "../muxer/index.js";
import { examples, jsonOption, printJson, warn } from "./shared.js";

interface CompareFlags {
  readonly state?: string;
  readonly all?: boolean;
  readonly offline?: boolean;
  readonly json?: boolean;
}

/** `tfmux compare`: what changes between two releases of a provider. */
export function registerCompare(program: Command): void {
  program
    .command("compare")
    .description("list what changes between two releases of a provider, breaking changes first")
    .argument("<old>", "a provider binary, or SOURCE@VERSION")
    .argument("<new>", "the same, for the release to move to")
    .option("--state <file>", "only the resource types in this exported stack or .tfstate")
    .option("--all", "list the additions too")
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
  const { printComparison } = await import("./compare-report.js");
  const { typesInState } = await import("./compare-state.js");
  const { readStateFile } = await import("./state-file.js");

  const wanted = [oldArgument, newArgument].map(providerArguments);
  const state = flags.state === undefined ? undefined : await readStateFile(flags.state);
  // Both are waited for, so that neither is still starting when a failure closes them.
  const opened = await Promise.allSettled(wanted.map((args) => openRelease(args, flags)));
  try {
    const [before, after] = opened.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value.member;
    });
    if (!before || !after) return;
    const only = state && typesInState(state, before.schema.resources);
    const findings = await withDeprecationTexts(
      compareSchemas(before.schema, after.schema, only),
      before.provider,
      after.provider,
    );
    const [from, to] = [before.release, after.release];
    if (flags.json) {
      const release = ({ address, version }: Member["release"]): object => ({ address, version });
      printJson({ old: release(from), new: release(to), types: only ? [...only].sort() : null, findings });
    } else printComparison({ from, to, findings, only, all: flags.all });
  } finally {
    await Promise.all(opened.map((result) => result.status === "fulfilled" && result.value.close()));
  }
}

/** The arguments that `pulumi package add tfmux` would take for the same provider. */
function providerArguments(argument: string): string[] {
  if (/\.(ya?ml|json)$/i.test(argument)) {
    throw new TfmuxError(
      "usage",
      `${argument} is not a provider. Give a binary, or a release such as hashicorp/aws@6.46.0.`,
    );
  }
  if (existsSync(argument)) return [resolve(argument), "--provider-name", "provider"];
  const [, source, version] = /^([^./][^@]*)@(.+)$/.exec(argument) ?? [];
  if (source && version) return [source, version];
  throw new TfmuxError(
    "usage",
    `There is no file ${argument}. For a release, give its version too, as in hashicorp/aws@6.46.0.`,
  );
}

async function openRelease(
  args: readonly string[],
  { offline }: CompareFlags,
): Promise<{ member: Member | undefined; close(): Promise<void> }> {
  const { assemble, definitionFromArgs } = await import("../assembly/index.js");
  const options = { offline, dryRun: true, warn };
  const loaded = await definitionFromArgs(args, process.cwd(), options);
  const muxer = await assemble(loaded.definition, { ...options, ...loaded });
  return { member: [...muxer.members.values()][0], close: muxer.close };
}
