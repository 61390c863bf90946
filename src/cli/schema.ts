import type { Command } from "commander";
import { manifestCommand, type OpenFlags, withManifest } from "./open.js";
import { examples, jsonOption, printJson } from "./shared.js";

/** `tfmux schema`: what `pulumi package add` would be given. */
export function registerSchema(program: Command): void {
  manifestCommand(program, "schema")
    .description("print the Pulumi package schema, as JSON")
    .addOption(jsonOption().hideHelp())
    .addHelpText("after", examples("tfmux schema > schema.json"))
    .action((flags: OpenFlags) =>
      withManifest(flags, async ({ pulumi }) => {
        if (pulumi) printJson(JSON.parse(await pulumi.schema()));
      }),
    );
}
