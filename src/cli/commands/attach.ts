import { attachPackage, detachPackage } from "../../rehearsal/index.js";
import { print } from "../output.js";
import { interruptibly } from "./interruptibly.js";

/** `tfmux attach`: puts tfmux in front of a static Pulumi package. */
export async function runAttach(
  given: string | undefined,
  { manifest }: { manifest: string },
): Promise<void> {
  const { name, files } = await interruptibly((signal) => attachPackage(given, { manifest, signal }));
  print(
    `tfmux stands in front of ${name}. Commit ${files.join(", ")}, and run \`pulumi up\` once before you change its release.`,
  );
}

/** `tfmux detach`: undoes `attach`. */
export async function runDetach({ manifest }: { manifest: string }): Promise<void> {
  const { name, changed } = await interruptibly((signal) => detachPackage({ manifest, signal }));
  print(
    changed
      ? `The engine starts ${name} itself again. ${manifest} can go.`
      : `tfmux was not attached to ${name}.`,
  );
}
