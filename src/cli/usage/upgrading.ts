/** The arguments, options and help of the commands that upgrade a provider. Each command's code loads when it runs. */
import { type Command, Option } from "commander";
import { examples, jsonOption, manifestOption, repeated, stateOptions, unitOptions } from "./options.js";

const UPGRADE_HELP = `
With no --root or --stack, it takes the root or Pulumi project in this folder, or else every one below it.

Exit status:
  0  every unit is proven on the plain new release; in a dry run, with no edit
  2  something is pinned or held back; in a dry run, also if it takes an edit
  1  a unit could not be planned, or another error; nothing is written
${examples(
  "tfmux upgrade aws@6.46.0",
  "tfmux upgrade aws@6 helm@3 --dry-run --markdown",
  "tfmux upgrade --since origin/main --dry-run",
  "tfmux upgrade aws@6 --var-file 'env/{workspace}.tfvars'",
)}`;

/** Adds the commands, in the order of `--help`. */
export function addUpgradeCommands(program: Command): void {
  const upgrade = program
    .command("upgrade")
    .description("upgrade providers, prove that nothing changes, and pin what would")
    .argument(
      "[name[@version]...]",
      "a provider, and a release, a major or a constraint (default: the newest)",
    )
    .option("--dry-run", "only report")
    .option("--since <ref>", "judge the providers and modules that were raised since this git revision")
    .option("--allow <type|address>", "accept an update in place or a changed output (repeats)", repeated)
    .option("--allow-replace <type|address>", "accept a replacement (repeats)", repeated)
    .option("--no-edit", "make no edit but the versions")
    .option("--no-pin", "leave a unit that is held back as it is");
  unitOptions(upgrade)
    .option(
      "--state <file>",
      "replay an exported stack's stored inputs; - is standard input (repeats)",
      repeated,
    )
    .option("--out <dir>", "the mirror or stand-alone plugin to build into")
    .addOption(jsonOption())
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .addHelpText("after", UPGRADE_HELP)
    .action(async (providers, flags) =>
      (await import("../commands/upgrade.js")).runUpgrade(providers, flags, program.args),
    );

  unitOptions(program.command("units"))
    .description("list the roots, workspaces, Terragrunt units and stacks that an upgrade would rehearse")
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux units", "tfmux units --json"))
    .action(async (flags) => (await import("../commands/units.js")).runUnits(flags));

  stateOptions(program.command("status"))
    .description("show which release last wrote each type, what is pending, and what nothing uses any more")
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux status --all-stacks", "tfmux status --root envs/dev --json"))
    .action(async (flags) => (await import("../commands/status.js")).runStatus(flags));

  program
    .command("relax")
    .description("lift the version constraints of this root's modules, with override files")
    .argument("[provider...]", "a provider's type or address (default: those of the manifest)")
    .addOption(manifestOption())
    .option("--check", "change nothing, and fail if a file is missing or out of date")
    .addOption(new Option("--undo", "remove the files again").conflicts("check"))
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux relax aws", "tfmux relax aws --undo"))
    .action(async (providers, flags) => (await import("../commands/relax.js")).runRelax(providers, flags));

  program
    .command("attach")
    .description("put tfmux in front of a static Pulumi package, with no change to the program")
    .argument("[package]", "such as aws, for a project that has no manifest yet")
    .addOption(manifestOption())
    .addHelpText("after", examples("tfmux attach aws", "tfmux attach --manifest gcp.tfmux.yaml"))
    .action(async (name, flags) => (await import("../commands/attach.js")).runAttach(name, flags));

  program
    .command("detach")
    .description("let the engine start the real plugin again, once no pin holds anything back")
    .addOption(manifestOption())
    .addHelpText("after", examples("tfmux detach"))
    .action(async (flags) => (await import("../commands/attach.js")).runDetach(flags));

  const prune = program.command("history").description("manage tfmux.history.json").command("prune");
  stateOptions(prune)
    .description("drop the pins and retired routes that none of these stacks or roots uses")
    .option("--dry-run", "only list them")
    .option("--out <dir>", "the stand-alone plugin to build into")
    .addHelpText("after", examples("tfmux history prune --all-stacks"))
    .action(async (flags) => {
      if (!(flags.allStacks || flags.stack || flags.root || flags.state))
        prune.error(
          "error: name everything that uses the manifest, with --all-stacks, --stack, --root or --state",
        );
      await (await import("../commands/prune.js")).runPrune(flags);
    });
}
