/** The edits as the loop holds them, and the files that they come to under its other decisions. */
import type { ChangeSet } from "../../changeset/change-set.js";
import { keyOf, type TypeName } from "../../plans/plan.js";
import type { Project } from "../../units/unit.js";
import type { Derived } from "./derive.js";
import type { Judged } from "./ledger.js";
import type { EditReport } from "./proposal.js";
import { applyEdits, fileOf } from "./source/apply.js";

/** An edit that a Pulumi program needs. */
export interface ProgramEdit {
  readonly project: Project;
  readonly type: TypeName;
  /** For a rename, which the manifest can make in the program's place: the old path, and the new name. */
  readonly renamed: readonly [string, string] | undefined;
  readonly report: EditReport;
}

export interface Edits extends Derived {
  readonly programs: readonly ProgramEdit[];
  /** The projects whose modules have each file. */
  readonly users: ReadonlyMap<string, readonly Project[]>;
}

export const NO_EDITS: Edits = {
  edits: [],
  programs: [],
  questions: [],
  isSecret: () => false,
  users: new Map(),
};

type Decisions = ReadonlyMap<Project, { readonly held: readonly TypeName[]; readonly isLeft: boolean }>;

const KINDS = { resource: "resources", data: "dataSources", provider: undefined };

/** The edits that are made. Code that some unit will still plan with the old release has to stay as it is. */
export function editsInEffect({ edits, users }: Edits, decisions: Decisions): Judged[] {
  function isHeld(edit: Judged): boolean {
    const { mode, type, unit, file } = edit.declaration;
    return [file, fileOf(edit)]
      .flatMap(({ path }) => users.get(path) ?? [])
      .some((project) => {
        const { held = [], isLeft = false } = decisions.get(project) ?? {};
        return (
          isLeft ||
          held.some((one) => one.provider === unit.address && one.type === type && one.kind === KINDS[mode])
        );
      });
  }
  return edits.filter((edit) => !isHeld(edit));
}

/** The renames that go into manifests. */
export function renamesInEffect({ programs }: Edits, decisions: Decisions): ProgramEdit[] {
  return programs.filter(({ project, type, renamed }) => {
    const { held = [], isLeft = false } = decisions.get(project) ?? {};
    return renamed && !isLeft && !held.some((one) => keyOf(one) === keyOf(type));
  });
}

export function editedFiles(all: Edits, decisions: Decisions): ChangeSet {
  const { files } = applyEdits(editsInEffect(all, decisions));
  return new Map([...files].map(([path, content]) => [path, { content }]));
}
