import { resolve } from "node:path";
import { encodeParameter, type LoadedDefinition } from "../assembly/index.js";
import { parseSourceAddress } from "../install/index.js";
import { withServedAddress } from "../opentofu/index.js";
import { writeFiles } from "./files.js";
import { pinnedFiles } from "./package.js";
import { pluginFiles } from "./runtime.js";

/** Writes the provider that a rehearsal's `dev_overrides` names. */
export async function writeWitness(
  dir: string,
  address: string,
  { definition, baseDir }: LoadedDefinition,
  ahead: string | undefined,
): Promise<void> {
  const named = process.env.TF_CLI_CONFIG_FILE;
  const files = await pluginFiles({
    engine: "terraform",
    executable: `terraform-provider-${parseSourceAddress(address).type}`,
    parameter: withServedAddress(encodeParameter(definition), address, {
      cliConfig: named ? resolve(named) : "",
      ahead,
    }),
    launchers: [process.platform === "win32" ? "windows" : "posix"],
  });
  await writeFiles(dir, new Map([...files, ...(await pinnedFiles(definition, baseDir))]));
}
