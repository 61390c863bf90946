import { printJson } from "../output.js";
import { type OpenFlags, withManifest } from "./open.js";

/** `tfmux schema`: prints the schema that `pulumi package add` would be given. */
export function runSchema(flags: OpenFlags): Promise<void> {
  return withManifest(flags, async ({ pulumi }) => {
    if (pulumi) printJson(JSON.parse(await pulumi.schema()));
  });
}
