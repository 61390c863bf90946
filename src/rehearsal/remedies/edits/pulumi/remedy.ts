/**
 * Edits under Pulumi. tfmux does not change a program, so it prints each edit that the direct calls confirm. A rename
 * needs no change to the program if it can go into the manifest as `renamed`, which the engine's preview then proves.
 */
import { groupBy } from "../../../../base/group-by.js";
import { TfmuxError } from "../../../../base/index.js";
import type { ChangeSet } from "../../../changeset/change-set.js";
import type { PulumiProject } from "../../../units/pulumi/project.js";
import type { StaticMove } from "../../../units/pulumi/static-package.js";
import type { TfmuxPackageMove } from "../../../units/pulumi/tfmux-package.js";
import { findingsOf, type Remedy } from "../../remedy.js";
import type { ProgramEdit } from "../chosen.js";
import { staticPackageEdits } from "./static-package.js";
import { tfmuxPackageEdits } from "./tfmux-package.js";

/** If a release cannot be started or configured there are no edits. The preview has reported that error already. */
function noEdits(error: unknown): ProgramEdit[] {
  if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
  return [];
}

/** One error in a preview may hide other changes, so all resources that get a new release are tried, and not only those with findings. */
async function editsOf(project: PulumiProject, changes: ChangeSet): Promise<ProgramEdit[]> {
  const found: ProgramEdit[] = [];
  const live = project.stacks.flatMap(({ resources }) => resources).filter((one) => !one.awaitsDeletion);
  for (const [provider, resources] of groupBy(live, (one) => [one.provider]))
    for (const move of project.packages.filter(({ name }) => name === provider.name)) {
      const edits =
        move.kind === "static"
          ? staticPackageEdits(project, move as StaticMove, provider, resources)
          : tfmuxPackageEdits(project, move as TfmuxPackageMove, provider, resources, changes);
      found.push(...(await edits.catch(noEdits)));
    }
  return found;
}

export const editPrograms: Remedy = async (trial, attempt) => {
  const programs: ProgramEdit[] = [];
  for (const project of [...trial.results.keys()].filter(
    (one): one is PulumiProject => one.kind === "pulumi",
  ))
    if (findingsOf(trial, project).length > 0 && !trial.proposal.obstacles.has(project))
      programs.push(...(await editsOf(project, trial.proposal.changes)));
  return programs.length === 0
    ? trial
    : attempt({ ...trial.choices, edits: { ...trial.choices.edits, programs } });
};
