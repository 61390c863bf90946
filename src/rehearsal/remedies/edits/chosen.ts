/** The edits that the loop has found, and which of them are made, given the types and projects that it holds back. */
import type { ChangeSet } from "../../changeset/change-set.js";
import { keyOf, type TypeName } from "../../plans/plan.js";
import type { Project } from "../../units/unit.js";
import type { EditReport } from "./candidate.js";
import type { CheckedEdit } from "./search/block-edits.js";
import type { Derived } from "./search/derive.js";
import { applyEdits, fileOf } from "./source/apply.js";

/** An edit that a Pulumi program needs. */
export interface ProgramEdit {
  readonly project: Project;
  readonly type: TypeName;
  /** For a rename, the old path and the new name. The manifest's `renamed` can make that edit without a change to the program. */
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

/** The edits that are made. A block that any unit will still plan with the old release has to stay as it is. */
export function editsInEffect({ edits, users }: Edits, decisions: Decisions): CheckedEdit[] {
  function isHeld(edit: CheckedEdit): boolean {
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
