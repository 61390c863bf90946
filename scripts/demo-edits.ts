/** The first part of `npm run demo`: an upgrade of examples/edits that is finished by edits, in a throw-away root. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deployedRoot } from "../test/support/deployed.js";

export async function demonstrateEdits(
  heading: (text: string) => void,
  show: (text: string) => void,
): Promise<void> {
  const source = readFileSync(join(import.meta.dirname, "../examples/edits/main.tf"), "utf8");
  heading("An OpenTofu root is deployed on random 2.3.0: tofu apply");
  show(source);
  const { run, upgrade } = await deployedRoot("random", ["2.3.0", "3.1.0"], { "main.tf": source });

  heading("It is edited for the new major version, and proven: tfmux upgrade random@3.1.0");
  show((await upgrade("random@3.1.0")).output);

  heading("Nothing of tfmux is left, and nothing changes: tofu init && tofu plan");
  await run("init");
  show(/No changes\..*/.exec((await run("plan", "-detailed-exitcode")).stdout)?.[0] ?? "");
}
