/** When an upgrade is held back, a later release of the same major version may have fixed the cause. */
import { major } from "semver";
import { TfmuxError } from "../base/index.js";
import { resolveRelease } from "./units/root/releases.js";
import type { Context, Project, RequestedProvider } from "./units/unit.js";

/**
 * The requested providers, each at the newest release of its major version. Undefined if all are at that release
 * already.
 */
export async function laterReleases(
  projects: readonly Project[],
  context: Context,
): Promise<RequestedProvider[] | undefined> {
  const steps = projects.flatMap((project) => project.steps);
  const later = await Promise.all(
    context.wanted.map(async (wanted): Promise<RequestedProvider> => {
      const step = steps.find((one) => one.wanted === wanted);
      // A file or a static package has no registry to ask.
      if (step?.provider.split("/").length !== 3 || !/^\d+\.\d+\.\d+$/.test(step.to)) return wanted;
      const newest = await resolveRelease(
        context,
        step.provider,
        `>= ${step.to}, < ${major(step.to) + 1}.0.0`,
      ).catch((error: unknown) => {
        if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
      });
      return newest && newest.version !== step.to ? { ...wanted, version: newest.version } : wanted;
    }),
  );
  return later.some((one, index) => one !== context.wanted[index]) ? later : undefined;
}
