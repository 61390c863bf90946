import { PIN_FORMAT } from "../../assembly/index.js";
import { TfmuxError, VERSION } from "../../base/index.js";
import { installPlugin, ownPinRuntime } from "../../packaging/index.js";
import { print } from "../output.js";

/** `tfmux plugin install`. It is needed because `pulumi package add tfmux` looks only in Pulumi's plugin cache. */
export async function runPluginInstall(): Promise<void> {
  print(`Installed the Pulumi plugin tfmux ${VERSION} in ${await installPlugin()}`);
}

/** Prints the file that a pin's launcher has to run. Fails for a pin that a later tfmux wrote. */
export function runPinRuntime(format: string): void {
  if (format !== String(PIN_FORMAT))
    throw new TfmuxError("usage", `tfmux ${VERSION} cannot run a pin of format ${format}. Upgrade tfmux.`);
  console.log(ownPinRuntime());
}
