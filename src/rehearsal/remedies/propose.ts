/** Turns the loop's choices, which are edits and a decision for each project, into the files to write. */
import { lazy } from "../../base/index.js";
import { merged, withoutUnchanged } from "../changeset/change-set.js";
import { displayPath } from "../units/find.js";
import type { PulumiProject } from "../units/pulumi/project.js";
import type { Root } from "../units/root/root.js";
import type { ScannedRoot } from "../units/scanned-roots.js";
import type { Context, Project } from "../units/unit.js";
import { editedFiles, renamesInEffect } from "./edits/chosen.js";
import { proposePackages } from "./pulumi/packages.js";
import type { Choices, Decision, Proposal } from "./remedy.js";
import { proposeRoots } from "./roots.js";

/**
 * `everyRoot` gives all the roots of the repository, also those that are not rehearsed, since they may share modules.
 */
export async function propose(
  { edits, decisions }: Choices,
  everyRoot: () => readonly ScannedRoot[],
  context: Context,
): Promise<Proposal> {
  const moving = [...decisions].filter(([, { isLeft }]) => !isLeft);
  const ofKind = <P extends Project>(kind: P["kind"]): Map<P, Decision> =>
    new Map(moving.filter(([project]) => project.kind === kind) as [P, Decision][]);
  const roots = ofKind<Root>("root");
  const dirs = new Set([...roots.keys()].map(({ dir }) => dir));
  const staying = lazy(() => everyRoot().filter(({ dir }) => !dirs.has(dir)));
  const stacks = [...ofKind<PulumiProject>("pulumi")].map(([project, decision]) =>
    proposePackages(
      project,
      decision,
      renamesInEffect(edits, new Map([[project, decision]])).filter((one) => one.project === project),
    ),
  );
  const parts = [
    await proposeRoots(roots, staying, editedFiles(edits, decisions), context),
    ...(await Promise.all(stacks)),
  ];

  const changes = withoutUnchanged(merged(...parts.map((part) => part.changes)));
  const sources = [...changes.keys()].filter((path) => /\.(tf|tofu)(\.json)?$/.test(path));
  const unrehearsedUsers = (sources.length > 0 ? staying() : []).flatMap(({ dir, uses }) => {
    const shared = sources.filter(uses).map(displayPath);
    const reason = `It shares ${shared.join(", ")}, and stays on the releases in its own lock.`;
    return shared.length > 0 ? { name: displayPath(dir), reason } : [];
  });
  return {
    changes,
    unrehearsedUsers,
    postWriteSteps: parts.flatMap(({ postWriteSteps }) => postWriteSteps),
    obstacles: new Map(parts.flatMap(({ obstacles }) => [...obstacles])),
    gated: new Set(parts.flatMap(({ gated }) => [...gated])),
    pinned: new Map(parts.flatMap(({ pinned = [] }) => [...pinned])),
    todo: parts.flatMap(({ todo }) => todo),
    programEdits: parts.flatMap(({ programEdits = [] }) => programEdits),
  };
}
