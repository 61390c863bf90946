/** `npm run demo`: finishes an upgrade by edits, and then upgrades one type of examples/demo in place, on a throw-away local stack. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { PulumiResult } from "../src/testing/index.js";
import { mirrorProvider, pulumiProject } from "../test/support/index.js";
import { demonstrateEdits } from "./demo-edits.js";

const example = (file: string): string =>
  readFileSync(join(import.meta.dirname, "../examples/demo", file), "utf8");
const heading = (text: string): void => console.log(`\n${text}\n`);
const show = (text: string): void => console.log(text.trimEnd().replace(/^/gm, "    "));

/** Shows what the engine did, and returns the password. It guards nothing, so it is printed. */
function report({ ops, diagnostics, state }: PulumiResult): unknown {
  for (const [name, op] of Object.entries(ops).sort()) {
    const note = diagnostics.find((diagnostic) => diagnostic.name === name)?.message;
    show(`${name.padEnd(10)}${op}${note ? `: ${note}` : ""}`);
  }
  const { result, bcryptHash = "(this release has none)" } = state.resource("password").outputs;
  show(`password.result     = ${result}\npassword.bcryptHash = ${bcryptHash}`);
  return result;
}

await demonstrateEdits(heading, show);

heading("Where no edit helps, a type is pinned. Under Pulumi, that looks like this.");
await mirrorProvider("random", "3.1.0");
await mirrorProvider("random", "3.9.0");
await mirrorProvider("tls", "4.3.0");
const project = await pulumiProject({ program: example("Main.yaml") });

heading("1. One package serves two releases of random, and tls: pulumi package add tfmux ./tfmux.yaml");
show(example("tfmux.yaml"));
await project.useManifest(example("tfmux.yaml"));

heading("2. The password is made by random 3.1.0: pulumi up");
const before = report(await project.up());

heading("3. The upgrade is rehearsed on the stack, and the pin lifted: tfmux upgrade random@3.9.0");
show((await project.tfmux(["upgrade", "random@3.9.0"])).stdout);
console.log();
show(project.read("tfmux.yaml"));

heading("4. The new release takes over the old one's state: pulumi up");
const upgrade = await project.up();
const kept = report(upgrade) === before && !Object.values(upgrade.ops).includes("replace");

heading("5. Cleaning up: pulumi destroy");
show(
  `Deleted ${Object.keys((await project.destroy()).ops)
    .sort()
    .join(", ")}.`,
);

heading(kept ? "The password is the same, and nothing was replaced." : "The upgrade replaced something.");
process.exitCode = kept ? 0 : 1;
