import { dirname, join } from "node:path";
import { TfmuxError } from "../base/index.js";
import { serveTerraform } from "../opentofu/index.js";
import { embeddedPackage } from "./embedded.js";
import { run } from "./run.js";

run(() => {
  const [flag, launcher] = process.argv.slice(2);
  if (flag === "--pin" && launcher) return serveTerraform({ pin: join(dirname(launcher), "pin.json") });
  const embedded = embeddedPackage();
  if (!embedded)
    throw new TfmuxError("usage", "This provider has lost its parameter file. Run `tfmux build` again.");
  return serveTerraform(embedded);
});
