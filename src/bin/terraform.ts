import { TfmuxError } from "../base/index.js";
import { serveTerraform } from "../opentofu/index.js";
import { embeddedPackage } from "./embedded.js";
import { run } from "./run.js";

run(() => {
  const embedded = embeddedPackage();
  if (!embedded)
    throw new TfmuxError("usage", "This provider has lost its parameter file. Run `tfmux build` again.");
  return serveTerraform(embedded);
});
