import type { Command } from "commander";
import { examples, manifestOption, print } from "./shared.js";
import { interruptibly } from "./sites.js";

/** `tfmux attach` and `tfmux detach`: tfmux in front of a static Pulumi package, or not. */
export function registerAttach(program: Command): void {
  program
    .command("attach")
    .description("put tfmux in front of a static Pulumi package, with no change to the program")
    .argument("[package]", "such as aws, for a project that has no manifest yet")
    .addOption(manifestOption())
    .addHelpText("after", examples("tfmux attach aws", "tfmux attach --manifest gcp.tfmux.yaml"))
    .action(async (given: string | undefined, { manifest }: { manifest: string }) => {
      const { attachPackage } = await import("../rehearsal/index.js");
      const { name, files } = await interruptibly((signal) => attachPackage(given, { manifest, signal }));
      print(
        `tfmux stands in front of ${name}. Commit ${files.join(", ")}, and run \`pulumi up\` once before you change its release.`,
      );
    });
  program
    .command("detach")
    .description("let the engine start the real plugin again, once no pin holds anything back")
    .addOption(manifestOption())
    .addHelpText("after", examples("tfmux detach"))
    .action(async ({ manifest }: { manifest: string }) => {
      const { detachPackage } = await import("../rehearsal/index.js");
      const { name, changed } = await interruptibly((signal) => detachPackage({ manifest, signal }));
      print(
        changed
          ? `The engine starts ${name} itself again. ${manifest} can go.`
          : `tfmux was not attached to ${name}.`,
      );
    });
}
