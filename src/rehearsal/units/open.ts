/** Opens a folder with the code for its engine: Pulumi, or OpenTofu and Terraform. */
import { workspaceName } from "../../inventory/index.js";
import type { FoundFolder } from "./find.js";
import { openPulumiProject } from "./pulumi/project.js";
import { chooseStacks } from "./pulumi/stacks.js";
import type { Engine } from "./root/engine.js";
import { chooseWorkspaces, openRoot } from "./root/open.js";
import { openRootProject } from "./root/project.js";
import type { Context, Project, Skipped, Unit } from "./unit.js";

/** A unit, as `tfmux units` lists it. */
export interface Listed extends Pick<Unit, "kind" | "name"> {
  readonly dir: string;
  readonly engine: string;
  readonly workspace?: string | undefined;
  readonly stack?: string | undefined;
}

export async function listUnits(
  found: FoundFolder,
  context: Context,
  engine: Engine | undefined,
): Promise<Listed[]> {
  const { kind, name: dir } = found;
  if (kind === "pulumi")
    return (await chooseStacks(found, context)).chosen.map(({ name, stack }) => ({
      kind: "stack",
      name,
      dir,
      engine: "pulumi",
      stack,
    }));
  const root = await openRoot(found, context, engine);
  const { chosen, others } = await chooseWorkspaces(root);
  return chosen.map(({ name: workspace }) => {
    const name = workspaceName(dir, workspace, chosen.length + others.length);
    return { kind, name, dir, engine: root.engine.name, workspace };
  });
}

/** The projects that an upgrade concerns in a folder, or the reason why it concerns none. */
export async function openProjects(
  found: FoundFolder,
  context: Context,
  engine: Engine | undefined,
): Promise<(Project | Skipped)[]> {
  if (found.kind === "pulumi") return [await openPulumiProject(found, context)];
  return [await openRootProject(await openRoot(found, context, engine))];
}
