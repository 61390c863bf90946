/** Proposes the files of an upgrade for a Pulumi project, by combining the proposals for each of its packages. */
import { TfmuxError } from "../../../base/index.js";
import { merged, NO_CHANGES } from "../../changeset/change-set.js";
import type { PulumiProject } from "../../units/pulumi/project.js";
import type { StaticMove } from "../../units/pulumi/static-package.js";
import type { TfmuxPackageMove } from "../../units/pulumi/tfmux-package.js";
import type { ProgramEdit } from "../edits/chosen.js";
import type { Decision, PackageProposal, Proposal } from "../remedy.js";
import { proposeStaticPackage } from "./static-package.js";
import { proposeTfmuxPackage } from "./tfmux-package.js";

export async function proposePackages(
  project: PulumiProject,
  decision: Decision,
  renames: readonly ProgramEdit[],
): Promise<Omit<Proposal, "unrehearsedUsers">> {
  try {
    const parts: PackageProposal[] = [];
    for (const one of project.packages)
      parts.push(
        one.kind === "own"
          ? await proposeTfmuxPackage(project, one as TfmuxPackageMove, decision, renames)
          : await proposeStaticPackage(
              project,
              one as StaticMove,
              decision,
              merged(...parts.map(({ changes }) => changes)),
            ),
      );
    return {
      changes: merged(...parts.map(({ changes }) => changes)),
      postWriteSteps: parts.flatMap(({ postWriteSteps }) => postWriteSteps),
      todo: parts.flatMap(({ todo }) => todo),
      programEdits: parts.flatMap(({ programEdits = [] }) => programEdits),
      gated: new Set(parts.some(({ isGated }) => isGated) ? [project] : []),
      obstacles: new Map(),
    };
  } catch (error) {
    if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    const obstacles = new Map([[project, [{ message: error.message, refersTo: [] }]]]);
    return { changes: NO_CHANGES, postWriteSteps: [], todo: [], gated: new Set(), obstacles };
  }
}
